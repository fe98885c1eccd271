"""One self-contained HTML page about a bundle."""

import base64
import hashlib
from collections import Counter
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relgrid.analysis.audit import run_audit
from relgrid.analysis.explain import HEADINGS, verdict_rows
from relgrid.arrays import Array
from relgrid.building.linker import Linker
from relgrid.building.source_counts import source_rows, source_warnings
from relgrid.bundle import grid_html
from relgrid.bundle.example import Example
from relgrid.bundle.reader import Bundle
from relgrid.errors import RelgridError
from relgrid.runtime.files import atomic_write

EXAMPLES = 300
EXAMPLE_BYTES = 4_000_000
REASONS = 30
_HERE = Path(__file__).parent


def write_report(
    bundle: Bundle, name: str, out: Path, linker: Linker | None = None, shows_dropped: bool = False
) -> None:
    """Write the page. With the bundle's `linker`, its examples tell why each link was kept."""
    if out.exists() and not _is_report(out):
        raise RelgridError(f"{out} exists, and is not a report of relgrid's. Pass another --out.")
    page = report_html(bundle, name, linker, shows_dropped)
    out.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(out) as draft:
        draft.write_text(page, "utf-8")


def _is_report(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return b": relgrid report</title>" in file.read(4096)


def report_html(bundle: Bundle, name: str, linker: Linker | None, shows_dropped: bool) -> str:
    """Return the report's page.

    Counts cover every pair. The examples are spread evenly over each split.
    """
    coverage: list[dict[str, Any]] = []
    examples: list[dict[str, Any]] = []
    uses = np.zeros(bundle.store.triple_index.size, np.int64)
    for split in bundle.values():
        wanted = np.unique(
            np.linspace(0, len(split) - 1, max(1, EXAMPLES // len(bundle))).astype(int)
        )
        counts, room = [], EXAMPLE_BYTES // len(bundle)
        for file, start in zip(split.files, split.starts, strict=False):
            part = split.read_part(file)
            uses += np.bincount(part.links.triple, minlength=len(uses))
            counts.append(
                pa.table(
                    {
                        "label": part.columns["label"],
                        "links": pc.list_value_length(part.columns["links"]),
                    }
                )
            )
            for row in wanted[(wanted >= start) & (wanted < start + len(part))] - start:
                if room > 0:
                    example = Example(bundle.store, part, int(row))
                    shown = _example(split.name, example)
                    shown["reasons"] = _reasons(example, linker, shows_dropped) if linker else {}
                    examples.append(shown)
                    room -= len(shown["grid"]) + len(str(shown["reasons"]))
        coverage += _coverage(split.name, pa.concat_tables(counts), bool(bundle.labels))
    script = (_HERE / "report.js").read_text("utf-8")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["number"] = "{:,}".format
    return environment.from_string((_HERE / "report.html").read_text("utf-8")).render(
        name=name,
        manifest=bundle.manifest,
        coverage=coverage,
        relations=_relations(bundle, uses),
        source_rows=source_rows(bundle.manifest),
        source_warnings=list(source_warnings(bundle.manifest)),
        audit=run_audit(bundle),
        examples=examples,
        headings=HEADINGS,
        has_reasons=linker is not None,
        grid_style=grid_html.STYLE,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _example(split: str, example: Example) -> dict[str, Any]:
    return {
        "split": split,
        "id": example.id[:80],
        "label": (example.label or "")[:80],
        "hypothesis": example.hypothesis[:200],
        "links": example.link_arrays.size,
        "grid": grid_html.grid_html(example, styled=False),
    }


def _reasons(example: Example, linker: Linker, shows_dropped: bool) -> dict[str, list[Any]]:
    """Return the best rows of each verdict, by linking the example again."""
    verdicts = linker.explain(example.premise, example.hypothesis, example.language)
    shown = {"Kept": True, "Dropped": False} if shows_dropped else {"Kept": True}
    return {title: verdict_rows(verdicts, kept)[:REASONS] for title, kept in shown.items()}


def _coverage(split: str, counts: pa.Table, has_classes: bool) -> list[dict[str, Any]]:
    """Return rows of coverage for the whole split, then for its twenty commonest labels."""
    counts = counts.append_column("linked", pc.greater(counts["links"], 0).cast(pa.int8()))
    measures = [("links", "count"), ("links", "mean"), ("linked", "mean")]
    whole, by_label = (counts.group_by(keys).aggregate(measures) for keys in ([], ["label"]))
    rows = by_label.sort_by([("links_count", "descending")])[:20].sort_by("label").to_pylist()
    labelled = [row | {"split": "", "label": row["label"] or "no label"} for row in rows]
    has_labels = has_classes and counts["label"].null_count < len(counts)
    return [
        whole.to_pylist()[0] | {"split": split, "label": "all"},
        *(labelled if has_labels else []),
    ]


def _relations(bundle: Bundle, uses: Array) -> list[dict[str, Any]]:
    relation, sources = (
        bundle.store.triple_index.relation,
        bundle.triples["sources"].combine_chunks(),
    )
    owner = pc.list_parent_indices(sources).to_numpy()
    by_source = pa.table(
        {"relation": relation[owner], "source": sources.flatten(), "links": uses[owner]}
    )
    origins: dict[int, Counter[str]] = {}
    for row in by_source.group_by(["relation", "source"]).aggregate([("links", "sum")]).to_pylist():
        origins.setdefault(row["relation"], Counter())[row["source"]] = row["links_sum"]
    links, triples = np.bincount(relation, uses).astype(int), np.bincount(relation)
    return [
        {
            "name": bundle.relations[n],
            "links": links[n],
            "triples": triples[n],
            "sources": origins[n].most_common(),
        }
        for n in sorted(origins, key=lambda n: -links[n])[:200]
    ]
