"""InfoTabS from an S3 server on loopback, beside Hugging Face datasets streaming the same files.

Each side starts without a cache, and its time includes opening. The better of two is shown.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from types import SimpleNamespace

import datasets
import pyarrow as pa
import s3fs
from torch.utils.data import DataLoader
from transformers import AutoTokenizer

import relgrid
from benchmarks.common import infotabs_bundle, show, timed
from benchmarks.loading import BATCH, straightforward
from tests.helpers.processes import wait_for
from tests.helpers.servers import free_port

URL = "s3://bench/infotabs"
SPLIT = "train"
TOKENIZER = "google-bert/bert-base-uncased"


@contextmanager
def s3_server():
    port = free_port()
    endpoint = f"http://127.0.0.1:{port}"
    os.environ.update(
        AWS_ACCESS_KEY_ID="dummy", AWS_SECRET_ACCESS_KEY="dummy", AWS_DEFAULT_REGION="us-east-1",
        AWS_ENDPOINT_URL=endpoint, AWS_ENDPOINT_URL_S3=endpoint, AWS_EC2_METADATA_DISABLED="true",
    )  # fmt: skip
    line = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    with tempfile.TemporaryFile() as log, subprocess.Popen(line, stdout=log, stderr=log) as server:
        try:
            wait_for(lambda: b"Running on" in os.pread(log.fileno(), 4096, 0))
            yield s3fs.S3FileSystem()
        finally:
            server.terminate()


def streamed(folder, **options):
    files = f"{URL}/{folder}/*.parquet"
    return datasets.load_dataset(
        "parquet", data_files=files, split="train", streaming=True, **options
    )


def rows_with_relgrid(cache):
    split = relgrid.open(URL, cache=cache)[SPLIT]
    return sum(len(e.link_arrays.score) for e in split if e.premise and e.hypothesis)


def rows_with_datasets(_):
    rows = streamed(f"examples/split={SPLIT}")
    return sum(len(row["links"]) for row in rows if row["premise"] and row["hypothesis"])


def table_with_relgrid(cache):
    return relgrid.open(URL, cache=cache)[SPLIT].to_arrow().num_rows


def table_with_datasets(_):
    return sum(map(len, streamed(f"examples/split={SPLIT}").with_format("arrow").iter(10_000)))


def epochs(tokenizer):
    def with_relgrid(cache):
        bundle = relgrid.open(URL, cache=cache)
        stream, collate = bundle[SPLIT].stream(shuffle=True), bundle.collator(tokenizer)
        return sum(
            len(batch["input_ids"]) for batch in DataLoader(stream, BATCH, collate_fn=collate)
        )

    def with_datasets(_):
        table = pa.concat_tables(
            streamed("vectors", columns=["vector_id", "embedding"])
            .with_format("arrow")
            .iter(10_000)
        )
        values = table["embedding"].combine_chunks().flatten().to_numpy()
        vectors = SimpleNamespace(
            vector_ids=table["vector_id"].to_numpy(), vectors=values.reshape(len(table), -1)
        )
        collate = straightforward(tokenizer, vectors)
        rows = streamed(f"examples/split={SPLIT}").shuffle(seed=0)
        loader = DataLoader(rows, BATCH, collate_fn=lambda rows: (collate(rows), len(rows))[1])
        return sum(loader)

    return with_relgrid, with_datasets


def best(read):
    runs = []
    for _ in range(2):
        with tempfile.TemporaryDirectory() as cache:
            runs.append(timed(read, cache))
    return min(runs)


def main():
    folder = infotabs_bundle().store.version.folder()
    with s3_server() as fs:
        fs.mkdir("bench")
        fs.put(f"{folder}/", URL, recursive=True)
        for what, readers in {
            "each pair's texts and links": (rows_with_relgrid, rows_with_datasets),
            "the split as Arrow tables": (table_with_relgrid, table_with_datasets),
            "an epoch of batches": epochs(AutoTokenizer.from_pretrained(TOKENIZER)),
        }.items():
            (ours, count), (theirs, their_count) = map(best, readers)
            assert count == their_count
            show(f"From S3, {what}: relgrid, datasets", f"{ours:.2f}, {theirs:.2f} s")
            show("  times as fast", f"{theirs / ours:.1f}x", "2x")


if __name__ == "__main__":
    main()
