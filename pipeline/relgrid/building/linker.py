"""`relgrid.Linker`: a bundle's links for one pair at a time."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from relgrid.arrays import Array
from relgrid.building.graphs import Texts, check_sources, prepare_graph
from relgrid.building.link_step import Premise, keep_top_rows
from relgrid.building.pair_examples import NewPair, pair_examples
from relgrid.bundle.example import Example
from relgrid.bundle.link import Link
from relgrid.bundle.pinning import pin
from relgrid.bundle.versions import GRAPH
from relgrid.encoding.stored import ResidentEncoder
from relgrid.errors import RelgridError
from relgrid.graph.locate import find_graph
from relgrid.graph.store import Graph
from relgrid.inputs.languages import unexpected_scripts
from relgrid.inputs.tables.sources import inline_table
from relgrid.inputs.tables.wording import premise_of
from relgrid.linking.links import Linked, LinkFinder
from relgrid.linking.lookup import describe_name
from relgrid.linking.spec import LinkSpec
from relgrid.linking.verbalized import verbalize
from relgrid.runtime.cache import Cache
from relgrid.runtime.runner import Runner
from relgrid.settings.base import cache_root
from relgrid.settings.build import LinkerSettings
from relgrid.settings.gathering import gather_settings
from relgrid.sources.frames import as_triples
from relgrid.text.languages import language_code
from relgrid.text.tokens import check_size
from relgrid.verbalize.relations import relation_table


class Verdict(NamedTuple):
    """A candidate link, whether the settings keep it, and why."""

    link: Link
    kept: bool
    reason: str


class Linker:
    """Takes the source and link settings of `relgrid.build`. Threads may share one."""

    _encoder: ResidentEncoder | None = None

    def __init__(self, _texts: Texts | None = None, /, **given: Any) -> None:
        cache = Cache(cache_root(given.get("cache")))
        with cache.in_use():
            if given.get("triples") is not None:
                given["triples"] = as_triples(given["triples"], cache)
            settings = gather_settings(LinkerSettings, given)
            check_sources(settings)
            graph = Graph(prepare_graph(settings, Runner(), cache, _texts))
        self._finder = LinkFinder(
            graph, settings, relation_table(graph.relations, settings.templates)
        )

    @classmethod
    def from_bundle(
        cls,
        path: str | os.PathLike[str],
        cache: str | os.PathLike[str] | None = None,
        encoder: str | None = None,
    ) -> Linker:
        """Return a linker with exactly the bundle's graph and settings, or raise.

        `encoder` is the folder of the bundle's encoder, if that did not come from the hub.
        """
        version = pin(path, cache)
        manifest, folder = version.manifest, version.place
        spec = LinkSpec.from_entries(manifest, manifest["graph"])
        spec.require_supported(folder, manifest["relgrid"])
        place = find_graph(version.home, spec.graph, version.folder(GRAPH) / GRAPH, cache)
        if place is None:
            raise RelgridError(
                f"The graph of {folder} ({spec.graph['digest']}) is not in "
                f"{cache_root(cache)}, or is damaged. Pass the cache that built it, or build "
                "it again with --with-graph."
            )
        return cls.from_spec(spec, place, spec.encoder and ResidentEncoder(spec.encoder, encoder))

    @classmethod
    def from_spec(cls, spec: LinkSpec, graph: Path, encoder: ResidentEncoder | None) -> Linker:
        """Return a linker with a stored spec, on the compiled graph in this folder."""
        linker = cls.__new__(cls)
        linker._finder, linker._encoder = spec.finder(Graph(graph)), encoder
        return linker

    def examples(self, pairs: Iterable[NewPair], language: str | None = None) -> list[Example]:
        """Return (premise, hypothesis) pairs as examples for the bundle's collators.

        They have vectors if the linker came from a bundle with an encoder.
        """
        (code,) = self._languages(language)
        return pair_examples(self._finder, self._encoder, pairs, code, self._worded)

    def remarks(self, premise: str, hypothesis: str, language: str | None = None) -> list[str]:
        """Return the reasons why these texts may get no links."""
        (code,) = self._languages(language)
        return [
            f"The {side} is in {script} script, and --{side}-language takes it for {taken}."
            for side, taken, script in unexpected_scripts(
                premise, hypothesis, code, self._finder.settings
            )
        ]

    def premise(
        self, premise: str | Mapping[str, Any], hypothesis: str, language: str | None = None
    ) -> str:
        """Return the text that the links refer to: `premise`, or a table's rows in words."""
        text, rows = self._worded(premise, hypothesis)
        if rows and self._finder.settings.top_rows:
            return keep_top_rows(
                self._finder, [(text, rows)], [hypothesis], self._languages(language)
            )[0][0]
        return text

    def _worded(self, premise: str | Mapping[str, Any], hypothesis: str) -> Premise:
        """Return the premise as text, with a table's rows."""
        try:
            table = inline_table(premise)
        except ValueError as error:
            raise RelgridError(str(error)) from None
        style = self._finder.settings.table_style
        text, rows = premise_of(table, style) if table else (premise, None)
        if not (isinstance(text, str) and isinstance(hypothesis, str)):
            raise TypeError("The premise is a string or a table, and the hypothesis is a string.")
        check_size(text, hypothesis)
        return text, rows

    def __call__(
        self,
        premise: str | Mapping[str, Any],
        hypothesis: str | None = None,
        language: str | None = None,
    ) -> list[Link]:
        """Return the links in a bundle's order. With several languages, name the hypothesis's."""
        premise, hypothesis = self._texts(premise, hypothesis, language)
        linked = self._finder.link([premise], [hypothesis], self._languages(language))
        return self._links(linked, premise, hypothesis)

    def explain(
        self,
        premise: str | Mapping[str, Any],
        hypothesis: str | None = None,
        language: str | None = None,
    ) -> list[Verdict]:
        """Return every candidate, kept or dropped, with the reason for its score."""
        finder = self._finder
        premise, hypothesis = self._texts(premise, hypothesis, language)
        linked = finder.candidates([premise], [hypothesis], self._languages(language), explain=True)
        kept = set(finder.kept(linked.links).tolist())
        is_enough = linked.links.score >= np.float32(finder.settings.min_score)
        verdicts = []
        for row, link in enumerate(self._links(linked, premise, hypothesis)):
            is_surplus = is_enough[row] and row not in kept
            reason = "beyond --max-links" if is_surplus else linked.links.reason[row]
            verdicts.append(Verdict(link, row in kept, reason))
        return verdicts

    @property
    def links_single_texts(self) -> bool:
        return self._finder.settings.single_text

    def describe(self, name: str, language: str | None = None) -> str:
        """Return what the graph knows under one name."""
        return describe_name(self._finder.graph, name, *self._languages(language))

    def _texts(
        self, premise: str | Mapping[str, Any], hypothesis: str | None, language: str | None
    ) -> tuple[str, str]:
        if not self.links_single_texts:
            if hypothesis is None:
                raise RelgridError("Pass a hypothesis too, or link one text with --single-text.")
            return self.premise(premise, hypothesis, language), hypothesis
        if hypothesis not in (None, premise):
            raise RelgridError("These settings link one text within itself. Pass just that text.")
        text = self.premise(premise, "", language)
        check_size(text, text)
        return text, text

    def _links(self, linked: Linked, premise: str, hypothesis: str) -> list[Link]:
        words, links, tokens = (
            verbalize(self._finder, linked),
            linked.links,
            linked.grounding.tokens,
        )

        def covered(text: str, side: str, number: Array) -> list[str]:
            first = tokens.offsets[number[0]]
            starts, ends = (
                tokens.starts[links[f"{side}_start"] + first],
                tokens.ends[links[f"{side}_end"] + first - 1],
            )
            return [
                text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
            ]

        triples = words.triple.tolist()
        fields = {name: links[name].tolist() for name in Link._fields if name in links} | {
            "premise_text": covered(premise, "p", linked.premise),
            "hypothesis_text": covered(hypothesis, "h", linked.hypothesis),
            "sentence": [words.readings[row] for row in words.reading.tolist()],
            "head": [words.heads[row] for row in triples],
            "relation": [words.relations[row] for row in triples],
            "tail": [words.tails[row] for row in triples],
            "head_language": [words.languages[0][row] for row in triples],
            "tail_language": [words.languages[1][row] for row in triples],
            "via": [words.via[row] for row in triples],
            "sources": [words.sources[row] for row in triples],
            "vector_id": words.vector_ids[words.reading].tolist(),
        }
        return list(map(Link, *(fields[name] for name in Link._fields), strict=True))

    def _languages(self, chosen: str | None) -> list[str]:
        known = self._finder.settings.hypothesis_language
        languages = [language_code(chosen)] if chosen else known
        if len(languages) > 1 or languages[0] not in known:
            raise RelgridError(f"Name the hypothesis's language, as one of {', '.join(known)}.")
        return languages
