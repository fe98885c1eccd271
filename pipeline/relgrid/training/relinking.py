"""New pairs as a bundle with exactly a run's graph, link settings and encoder."""

import csv
from contextlib import suppress
from pathlib import Path
from typing import Any

from relgrid.building.order import run_build
from relgrid.building.runner import Runner
from relgrid.bundle import reader
from relgrid.config import resolve
from relgrid.encoding.models import find_model
from relgrid.errors import RelgridError
from relgrid.linking.links import VERSION
from relgrid.records.layout import MissingColumn
from relgrid.settings import BuildSettings, LinkSettings, ReadSettings, cache_root
from relgrid.training import facts
from relgrid.training.folder import MODEL, Record
from relgrid.training.models import Classifier
from relgrid.training.record import graph_of
from relgrid.training.settings import MachineSettings, PredictSettings

_SHA_256_LENGTH = 64


def link_inputs(
    run: Path, record: Record, settings: PredictSettings, model: Classifier, scratch: Path
) -> reader.Bundle:
    trained = record["bundle"]
    linker = dict(trained["linker"])
    if (version := linker.pop("version")) != VERSION:
        raise RelgridError(
            f"{run} learned from links of version {version} of the linker, and this is version "
            f"{VERSION}. Train it again, or pass a bundle that relgrid {record['relgrid']} built."
        )
    graph = graph_of(run, record, settings.cache)
    if graph is None:
        raise RelgridError(
            f"The graph of {run} ({record['graph']['digest']}) is not in "
            f"{cache_root(settings.cache)}. Pass the --cache that built its bundle, or run the "
            "training command again with --with-graph where that cache is."
        )
    with (scratch / "relations.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, trained["relations"][0])
        writer.writeheader()
        writer.writerows(trained["relations"])
    fixed = linker | settings.part(MachineSettings)
    fixed |= _languages(linker, settings)
    vectors = model.reads_vectors
    if model.facts and model.facts.retrieved:
        search = {"top_facts": trained["facts"]["top"], "fact_search": trained["facts"]["search"]}
        fixed |= search | {"facts": run / MODEL / facts.FILE}
        vectors |= search["fact_search"] != "words"
    fixed |= _encoder(trained["encoder"], settings) if vectors else {"encoder": "none"}
    fixed |= {"conceptnet": "none", "wordnet": "none", "templates": file.name}
    fixed |= {"inputs": settings.inputs, "out": scratch / "bundle"}
    given = settings.model_dump(include=set(ReadSettings.model_fields), exclude_unset=True)

    def build(*without: str) -> reader.Bundle:
        inherited = {
            name: value
            for name, value in trained["settings"].items()
            if (name.endswith("_column") or name == "label_names") and name not in without
        }
        chosen = resolve(BuildSettings, inherited | given | fixed)
        return reader.open(run_build(chosen, Runner(), graph).out)

    # New files may have the training data's columns, all but its labels or ids, or the usual ones.
    for without in ((), ("label_column",), ("id_column",), ("label_column", "id_column")):
        with suppress(MissingColumn):
            return build(*without)
    return build("label_column", "id_column", "premise_column", "hypothesis_column")


def require_same_links(run: Path, record: Record, bundle: reader.Bundle, model: Classifier) -> None:
    def about(manifest: dict[str, Any], graph: dict[str, str]) -> dict[str, Any]:
        return {
            "graph": graph["digest"],
            "link settings": LinkSettings().model_dump() | manifest["linker"],
            "facts": bool(model.facts and model.facts.retrieved) and manifest.get("facts"),
            "encoder": model.reads_vectors and (manifest["encoder"] or {}).get("revision"),
        }

    ours, theirs = (
        about(record["bundle"], record["graph"]),
        about(bundle.manifest, bundle.manifest["graph"]),
    )
    different = [name for name in ours if ours[name] != theirs[name]]
    wordings = {relation["name"]: relation for relation in record["bundle"]["relations"]}
    if any(wordings.get(row["name"], row) != row for row in bundle.manifest["relations"]):
        different.append("templates")
    if different:
        raise RelgridError(
            f"This bundle differs from the one that {run} learned from in its "
            f"{' and '.join(different)}. Pass the data files, which the run links itself."
        )


def _languages(linker: dict[str, Any], settings: PredictSettings) -> dict[str, Any]:
    known = LinkSettings(**linker).hypothesis_language
    chosen = settings.hypothesis_language or known
    if not {*chosen} <= {*known}:
        raise RelgridError(f"The run links only {', '.join(known)}. Choose among those.")
    return {"hypothesis_language": chosen}


def _encoder(about: dict[str, Any], settings: PredictSettings) -> dict[str, Any]:
    chosen = {"encoder": settings.encoder or about["name"], "vector_type": about["type"]}
    if len(about["revision"]) < _SHA_256_LENGTH:
        return chosen | {"encoder": about["name"], "encoder_revision": about["revision"]}
    folder = Path(chosen["encoder"]).expanduser().absolute()
    if not folder.is_dir() or find_model(str(folder)).revision != about["revision"]:
        raise RelgridError(
            f"The run's links were encoded by the model in a folder {about['name']!r}, and "
            f"{folder} is not that model. Pass its folder with --encoder."
        )
    return chosen
