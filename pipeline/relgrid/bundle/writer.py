"""Parquet files and the manifest of a bundle."""

import json
import re
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from relgrid.arrays import Array
from relgrid.bundle.fetching import ranges_digest
from relgrid.bundle.manifest import FORMAT, MANIFEST
from relgrid.bundle.manifest_types import Contents, FileEntry, Manifest
from relgrid.runtime.digests import digest, file_digest

SPLIT_LIST = ".huggingface.yaml"


def part_path(folder: Path, number: int) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"part-{number:06}.parquet"


def write_table(table: pa.Table, path: Path) -> None:
    pq.write_table(
        table, path, compression="zstd", compression_level=1, use_dictionary=["label", "relation"],
        write_statistics=["triple_id", "vector_id"], write_page_checksum=True,
    )  # fmt: skip


def write_vectors(sentences: pa.Table, vectors: Array, path: Path) -> None:
    """Write sentences with their vectors, which are not compressed as they hardly would be."""
    embedding = pa.FixedSizeListArray.from_arrays(pa.array(vectors.ravel()), vectors.shape[1])
    pq.write_table(
        sentences.append_column("embedding", embedding),
        path,
        compression={"vector_id": "none", "text": "zstd", "embedding.list.element": "none"},
        use_dictionary=False,
        write_statistics=["vector_id"],
        write_page_checksum=True,
        row_group_size=8_192,
    )


def hub_split_names(splits: Iterable[str]) -> dict[str, str]:
    """Return each split's name in `datasets`, which allows only letters, digits and underscores."""
    names: dict[str, str] = {}
    for split in sorted(splits, key=lambda name: not re.fullmatch(r"\w+", name)):
        name = re.sub(r"\W", "_", split)
        while name in names.values() or name == "all":  # "all" is the splits' union there.
            name += "_"
        names[split] = name
    return names


def hub_config(name: str, paths: Mapping[str, Any], digests: Iterable[str]) -> dict[str, Any]:
    """Return which files make which split, for `datasets.load_dataset`.

    That library's cache knows a folder by its name and this entry alone. Without a digest here it
    would give the rows of an earlier version, or of another bundle.
    """
    listed = [{"split": split, "path": path} for split, path in paths.items()]
    return {"config_name": name, "description": digest(*digests), "data_files": listed}


def _write_split_list(examples: Path, splits: Iterable[str], digests: Iterable[str]) -> None:
    paths = {
        name: f"split={split}/part-*.parquet" for split, name in hub_split_names(splits).items()
    }
    card = {"configs": [hub_config("default", paths, digests)]}  # JSON is valid YAML.
    (examples / SPLIT_LIST).write_text(json.dumps(card, ensure_ascii=False) + "\n", "utf-8")


def write_manifest(folder: Path, contents: Contents, threads: int) -> None:
    """Write the manifest, with the format and a list of every file, and the splits' list."""

    def describe(path: Path) -> tuple[str, FileEntry]:
        about: FileEntry = {"sha256": file_digest(path), "bytes": path.stat().st_size}
        if path.suffix == ".parquet":
            metadata = pq.read_metadata(path)
            about["rows"] = metadata.num_rows
            if path.parent == folder / "vectors":
                ranges = _around_embeddings(metadata, about["bytes"])
                about["texts"] = {"ranges": ranges, "sha256": ranges_digest(path, ranges)}
        return path.relative_to(folder).as_posix(), about

    with ThreadPoolExecutor(threads) as pool:
        files = dict(
            pool.map(describe, sorted(path for path in folder.rglob("*") if path.is_file()))
        )
    examples = (about["sha256"] for name, about in files.items() if name.startswith("examples/"))
    _write_split_list(folder / "examples", contents["splits"], examples)
    files.update([describe(folder / "examples" / SPLIT_LIST)])
    samples = {name.partition("/")[0]: name for name in files if name.endswith(".parquet")}
    columns = {
        table: {field.name: str(field.type) for field in pq.read_schema(folder / name)}
        for table, name in samples.items()
    }
    manifest: Manifest = {"format": FORMAT, **contents, "columns": columns, "files": files}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n")


def _around_embeddings(metadata: pq.FileMetaData, size: int) -> list[list[int]]:
    """Return the byte ranges of a file of vectors that its other columns need."""
    edges = [0]
    for number in range(metadata.num_row_groups):
        chunk = metadata.row_group(number).column(metadata.num_columns - 1)
        edges += [chunk.data_page_offset, chunk.data_page_offset + chunk.total_compressed_size]
    return [[start, end] for start, end in zip(edges[::2], [*edges[1::2], size], strict=True)]
