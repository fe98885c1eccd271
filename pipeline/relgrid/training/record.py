"""What decides a run, as run.json holds it, and where its graph is."""

import logging
import re
from importlib.metadata import version
from pathlib import Path

from relgrid.building.graphs import find_graph
from relgrid.bundle import versions
from relgrid.bundle.manifest import file_digest, folder_digest
from relgrid.bundle.reader import Bundle
from relgrid.cache import digest
from relgrid.config import is_url
from relgrid.errors import RelgridError
from relgrid.files import copy_files, remove_matching, whole
from relgrid.places import cache_hint
from relgrid.settings import cache_root
from relgrid.sources.network import public
from relgrid.training.applicability import unused_settings
from relgrid.training.folder import FORMAT, GRAPH, Record, finished_model
from relgrid.training.settings import ProcessSettings, TrainSettings

_OF_THE_BUNDLE = ("labels", "relations", "encoder", "linker", "settings", "sources", "facts")
_FILES = ("word_vectors", "wordnet", "backbone", "sense_encoder", "fact_encoder")
log = logging.getLogger("relgrid")


def bundle_digest(bundle: Bundle) -> str:
    """Of the content, so a bundle that was moved or built again unchanged is the same."""
    files = bundle.manifest["files"].items()
    return digest({n: file["sha256"] for n, file in files if n.endswith(".parquet")})


def describe_run(settings: TrainSettings, bundle: Bundle, out: Path) -> Record:
    """A file or folder is known by its name and its digest, never by its place."""
    deciding = settings.model_dump(exclude={*ProcessSettings.model_fields, "bundle", "out"})
    digests = {"bundle": bundle_digest(bundle)}
    for name in _FILES:
        path = Path(location := (deciding[name] or "").partition("#sha256=")[0]).expanduser()
        if is_url(location):
            deciding[name] = public(location)
        elif location and path.exists():
            deciding[name] = path.resolve().name
            digests[name] = folder_digest(path) if path.is_dir() else file_digest(path)
        elif location.startswith(("/", "~", ".")):
            deciding[name] = path.name
    if markers := settings.marker_folder:
        deciding["marker_run"] = markers.resolve().name
        digests["marker_run"] = folder_digest(finished_model(markers))
    graph = bundle.manifest["graph"]
    root = bundle.store.root
    built_in = (root.parents[1] if root.parent.name == versions.VERSIONS else root) / graph["cache"]
    return {
        "format": FORMAT,
        "relgrid": version("relgrid"),
        "settings": deciding,
        "digests": digests,
        "graph": {
            "digest": graph["digest"],
            "cache": graph["cache"] and cache_hint(built_in / "graphs" / graph["digest"], out),
        },
        "bundle": {name: bundle.manifest.get(name) for name in _OF_THE_BUNDLE}
        | {
            "has_questions": bundle.has_questions,
            "has_tables": "premise_rows" in next(iter(bundle.values()))[0].part.columns,
        },
    }


def require_same(out: Path, earlier: Record, record: Record) -> None:
    """A setting that is newer than the earlier run had its default there."""
    before, now = (TrainSettings().model_dump() | run["settings"] for run in (earlier, record))
    unused = unused_settings(now)
    changes = [
        f"{name.replace('_', '-')} was {before[name]}, not {value}"
        for name, value in now.items()
        if before[name] != value and name not in unused
    ] or [
        f"the {name.replace('_', ' ')} had other content"
        for name, value in record["digests"].items()
        if earlier["digests"].get(name) != value and name not in unused
    ]
    if not changes and earlier["graph"]["digest"] != record["graph"]["digest"]:
        changes = ["the bundle had another graph"]
    if changes:
        raise RelgridError(
            f"{out} holds another run: {'; '.join(changes)}. Nothing was changed. "
            "Pass another --out, or --overwrite to discard it."
        )


def graph_of(run: Path, record: Record, cache: str | None) -> Path | None:
    return find_graph(run, record["graph"], run / GRAPH / record["graph"]["digest"], cache)


def graph_to_copy(
    out: Path, record: Record, bundle: Bundle, settings: TrainSettings
) -> Path | None:
    """On request, and where the bundle has the only copy: a run outlives its bundle."""
    found = graph_of(out, record, settings.cache)
    if found and not settings.with_graph:
        return None
    if (in_bundle := bundle.store.root / versions.GRAPH).is_dir():
        return in_bundle
    if not found:
        problem = (
            f"The bundle's graph ({record['graph']['digest']}) is not in "
            f"{cache_root(settings.cache)}. To predict from new text, pass the --cache that built "
            "it, or build the bundle with --with-graph."
        )
        if settings.with_graph:
            raise RelgridError(problem)
        log.warning(problem)
    return found


def keep_graph(graph: Path | None, out: Path, record: Record) -> None:
    """Leave the run with a copy of `graph`, or of its own if it has one, and of no other."""
    name = record["graph"]["digest"]
    remove_matching(out / GRAPH, re.compile(rf"(?!{name})[0-9a-f]{{32}}/{versions.GRAPH_FILES}"))
    if graph and not (out / GRAPH / name).exists():
        (out / GRAPH).mkdir(exist_ok=True)
        with whole(out / GRAPH / name) as draft:
            copy_files(graph, draft)
