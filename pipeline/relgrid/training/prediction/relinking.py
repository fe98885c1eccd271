"""New pairs as a bundle with exactly a run's graph, link settings and encoder."""

from dataclasses import replace
from pathlib import Path

from relgrid.building.new_pairs import link_new_pairs
from relgrid.bundle import reader
from relgrid.errors import RelgridError
from relgrid.inputs.reading import Reading
from relgrid.linking.spec import LinkSpec
from relgrid.settings.base import cache_root
from relgrid.settings.links import LanguageSettings
from relgrid.settings.reading import ReadSettings
from relgrid.settings.training import PredictSettings
from relgrid.training.layers import fact_choice
from relgrid.training.layers.classifier import Classifier
from relgrid.training.run.graph_copy import graph_of
from relgrid.training.run_folder import MODEL, RunRecord, TrainedOn


def spec_and_graph(
    run: Path, record: RunRecord, model: Classifier, cache: str | None
) -> tuple[LinkSpec, Path]:
    """Return how the run links new text, and the folder of its graph."""
    spec = _as_read_by(model, LinkSpec.from_entries(record["bundle"], record["graph"]))
    spec.require_supported(run, record["relgrid"])
    graph = graph_of(run, record, cache)
    if graph is None:
        raise RelgridError(
            f"The graph of {run} ({record['graph']['digest']}) is not in "
            f"{cache_root(cache)}. Pass the --cache that built its bundle, or run the "
            "training command again with --with-graph where that cache is."
        )
    return spec, graph


def link_inputs(
    run: Path, record: RunRecord, settings: PredictSettings, model: Classifier, out: Path
) -> reader.Bundle:
    spec, graph = spec_and_graph(run, record, model, settings.cache)
    return link_new_pairs(
        spec,
        graph,
        _reading(record["bundle"], spec, settings),
        out,
        settings,
        facts_file=run / MODEL / fact_choice.FILE,
        encoder_folder=settings.encoder,
    )


def require_same_links(
    run: Path, record: RunRecord, bundle: reader.Bundle, model: Classifier
) -> None:
    ours = _as_read_by(model, LinkSpec.from_entries(record["bundle"], record["graph"]))
    theirs = LinkSpec.from_entries(bundle.manifest, bundle.manifest["graph"])
    wordings = {relation.name: relation for relation in ours.relations}
    encoders = [spec.encoder and spec.encoder["revision"] for spec in (ours, theirs)]
    differs = {
        "graph": ours.graph["digest"] != theirs.graph["digest"],
        "link settings": (ours.settings, ours.version) != (theirs.settings, theirs.version),
        "facts": ours.facts and ours.facts != theirs.facts,
        "encoder": model.reads_vectors and encoders[0] != encoders[1],
        "templates": any(wordings.get(row.name, row) != row for row in theirs.relations),
    }
    if different := [name for name in differs if differs[name]]:
        raise RelgridError(
            f"This bundle differs from the one that {run} learned from in its "
            f"{' and '.join(different)}. Pass the data files, which the run links itself."
        )


def _as_read_by(model: Classifier, spec: LinkSpec) -> LinkSpec:
    """Return the spec without the facts or the encoder, where the model has no use for them."""
    facts = spec.facts if model.facts and model.facts.retrieved else None
    needs_vectors = model.reads_vectors or (facts and facts["search"] != "words")
    return replace(spec, facts=facts, encoder=spec.encoder if needs_vectors else None)


def _reading(trained: TrainedOn, spec: LinkSpec, settings: PredictSettings) -> Reading:
    """Return how to read new files, which may have the training data's columns or the usual."""
    known = spec.settings.hypothesis_language
    if not {*settings.hypothesis_language} <= {*known}:
        raise RelgridError(f"The run links only {', '.join(known)}. Choose among those.")
    languages = LanguageSettings(
        hypothesis_language=settings.hypothesis_language or known,
        premise_language=spec.settings.premise_language,
    )
    before = trained["settings"]
    labels = {
        "label_names": settings.label_names or before["label_names"],
        "labels": [*settings.labels, *([] if trained.get("has_questions") else trained["labels"])],
    }
    return Reading(
        settings.inputs,
        ReadSettings(**settings.part(ReadSettings) | labels),
        languages,
        spec.settings.table_style,
        is_language_named=bool(settings.hypothesis_language),
        assumes_english=False,
        allows_any_script=any(source["licence"] is None for source in trained["sources"]),
        trained_with=before,
        single_text=spec.settings.single_text,
    )
