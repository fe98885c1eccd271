"""The steps from the source settings to a compiled graph."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from relgrid.errors import RelgridError
from relgrid.graph.compile import compile_graph
from relgrid.graph.store import Graph
from relgrid.linking.grounding import ground
from relgrid.runtime.cache import Cache
from relgrid.runtime.runner import Runner
from relgrid.settings.build import LinkerSettings
from relgrid.sources.conceptnet import pull_conceptnet
from relgrid.sources.nodes import nodes_beside
from relgrid.sources.omw import pull_omw
from relgrid.sources.predicates import special_predicates
from relgrid.sources.source import Source
from relgrid.sources.triples import pull_nodes, pull_triples
from relgrid.sources.wordnet import pull_wordnet
from relgrid.text.profiles import profile
from relgrid.verbalize.relations import relation_table
lazy from relgrid.sources import conceptnet_api

_UNSPACED = ("Hani", "Hans", "Hant", "Thai", "Laoo", "Khmr", "Mymr", "Tibt")
Texts = Callable[[str], Iterable[Sequence[str]]]
"""Batches of the texts of one side, "premise" or "hypothesis"."""


def prepare_graph(
    settings: LinkerSettings, runner: Runner, cache: Cache, texts: Texts | None = None
) -> Path:
    """Pull the sources, and return the folder of their compiled graph.

    The quick sources come first, so that a mistake in one shows before ConceptNet's download.
    """
    jobs: dict[str, partial[Source]] = {}
    wordnets = [
        source
        for location in settings.omw
        for source in runner.one(
            "pull",
            partial(pull_omw, location, settings.foreign, cache, settings.refresh),
            "pull OMW",
        )
    ]
    for number, location in enumerate(settings.triples, 1):
        jobs[f"pull triples {number}"] = partial(pull_triples, location, cache, settings.refresh)
    for number, location in enumerate(_node_files(settings), 1):
        jobs[f"pull nodes {number}"] = partial(pull_nodes, location, cache, settings.refresh)
    if settings.wordnet.lower() != "none":
        jobs["pull WordNet"] = partial(pull_wordnet, settings.wordnet, cache, settings.refresh)
    if settings.conceptnet.lower() == "api":
        terms = _terms(settings, cache, texts, conceptnet_api.MAX_TERMS)
        jobs["pull ConceptNet"] = partial(
            conceptnet_api.pull_api, settings.conceptnet_api, terms, cache, settings.refresh
        )
    elif settings.conceptnet.lower() != "none":
        jobs["pull ConceptNet"] = partial(
            pull_conceptnet, settings.conceptnet, cache, settings.refresh, settings.foreign
        )
    sources = [runner.one("pull", job, name) for name, job in jobs.items()] + wordnets
    worded = special_predicates(settings.templates) if settings.templates else []
    how = settings.method, settings.hops, cache, settings.foreign, worded
    return runner.one("compile", partial(compile_graph, sources, *how))


def _node_files(settings: LinkerSettings) -> list[str]:
    """Return the files of --nodes, or else those that KGX keeps beside the files of edges."""
    paths = [Path(location).expanduser() for location in settings.triples]
    beside = (nodes_beside(path) for path in paths)
    return settings.nodes or [str(path) for path in beside if path and path not in paths]


def check_sources(settings: LinkerSettings) -> None:
    """Refuse the settings that cannot work together, before any source is read."""
    relation_table(templates=settings.templates)
    if settings.omw and settings.wordnet.lower() == "none":
        raise RelgridError("--omw gives words for WordNet's synsets. Leave out --wordnet none.")
    if settings.foreign and settings.method == "paper":
        raise RelgridError("The published method links English alone. Pass --method wide.")
    if settings.foreign and settings.conceptnet.lower() == "api":
        raise RelgridError("--conceptnet api asks for English alone. Pass the dump instead.")
    for language in settings.foreign:
        if profile(language).scripts[0] in _UNSPACED:
            raise RelgridError(
                f"relgrid cannot link {language}: it finds words by the spaces between them. "
                "`relgrid translate` can turn the hypotheses into English."
            )


def _terms(settings: LinkerSettings, cache: Cache, texts: Texts | None, limit: int) -> list[str]:
    """Return the words, and the lemmas and phrases that WordNet sees.

    One end of an edge finds it.
    """
    if texts is None:
        raise RelgridError(
            "ConceptNet's API needs the texts in advance. Pass the dump as conceptnet=PATH."
        )
    graph = Graph(compile_graph([pull_wordnet("builtin", cache)], settings.method, 1, cache))
    terms: set[str] = set()
    for side in ("hypothesis", "premise")[: settings.hops]:
        for batch in texts(side):
            found = ground(graph, batch)
            terms.update(graph.texts(found.mentions.term))
            terms.update(
                word
                for word, kept in zip(
                    found.vocabulary.words, found.vocabulary.is_content, strict=True
                )
                if kept
            )
            if len(terms) > limit:
                break
    return sorted(terms)
