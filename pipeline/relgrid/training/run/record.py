"""What decides a run, as run.json holds it, and where its graph is."""

from importlib.metadata import version
from pathlib import Path

from relgrid.bundle.reader import Bundle
from relgrid.errors import RelgridError
from relgrid.runtime.digests import digest, file_digest, folder_digest
from relgrid.runtime.places import cache_hint
from relgrid.settings.applicability import unused_settings
from relgrid.settings.locations import is_address, without_credentials
from relgrid.settings.training import ProcessSettings, TrainSettings
from relgrid.training.data.splits import label_scale
from relgrid.training.run_folder import FORMAT, RunRecord, finished_model

_FILES = ("word_vectors", "wordnet", "backbone", "sense_encoder", "fact_encoder")


def bundle_digest(bundle: Bundle) -> str:
    """Return a digest of the content, which a move or an unchanged rebuild keeps."""
    files = bundle.manifest["files"].items()
    return digest({n: file["sha256"] for n, file in files if n.endswith(".parquet")})


def describe_run(settings: TrainSettings, bundle: Bundle, out: Path) -> RunRecord:
    """Return the run's record.

    A file or folder is known by its name and its digest, never by its place.
    """
    deciding = settings.model_dump(exclude={*ProcessSettings.model_fields, "bundle", "out"})
    digests = {"bundle": bundle_digest(bundle)}
    for name in _FILES:
        path = Path(location := (deciding[name] or "").partition("#sha256=")[0]).expanduser()
        if is_address(location):
            deciding[name] = without_credentials(location)
        elif location and path.exists():
            deciding[name] = path.resolve().name
            digests[name] = folder_digest(path) if path.is_dir() else file_digest(path)
        elif location.startswith(("/", "~", ".")):
            deciding[name] = path.name
    if markers := settings.marker_folder:
        deciding["marker_run"] = markers.resolve().name
        digests["marker_run"] = folder_digest(finished_model(markers))
    manifest, graph = bundle.manifest, bundle.manifest["graph"]
    built_in = bundle.store.version.home / graph["cache"]
    return {
        "format": FORMAT,
        "relgrid": version("relgrid"),
        "settings": deciding,
        "digests": digests,
        "graph": {
            "digest": graph["digest"],
            "cache": graph["cache"] and cache_hint(built_in / "graphs" / graph["digest"], out),
        },
        "bundle": {
            "labels": bundle.labels,
            "label_scale": label_scale(bundle, settings) if bundle.is_regression else None,
            "relations": manifest["relations"],
            "encoder": manifest["encoder"],
            "linker": manifest["linker"],
            "settings": manifest["settings"],
            "sources": manifest["sources"],
            "facts": manifest.get("facts"),
            "has_questions": bundle.has_questions,
            "has_tables": "premise_rows" in next(iter(bundle.values()))[0].part.columns,
        },
    }


def require_same(out: Path, earlier: RunRecord, record: RunRecord) -> None:
    """Refuse to resume a run with other settings or inputs.

    A setting that is newer than the earlier run had its default there.
    """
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
