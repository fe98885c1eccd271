"""What the user's graphs add to a compiled graph: entities, an index of names, and hierarchies."""

from collections.abc import Container, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from relgrid.arrays import Array, stack
from relgrid.graph import store
from relgrid.graph.entities import IsCommon, find_entities, plain_terms
from relgrid.graph.name_index import index_names
from relgrid.graph.own_graphs import Edges, matches, read_own_graphs
from relgrid.graph.tables import EntityTerms, NameRows, Reach, Steps
from relgrid.graph.word_swaps import MAX_NODES
from relgrid.sources.graph_writer import NAME, SYNONYM
from relgrid.sources.source import Source
from relgrid.verbalize.relations import relation_key

HIERARCHY = ("Synonym", "IsA", "InstanceOf", "PartOf")


class OwnPart:
    def __init__(
        self,
        sources: Mapping[int, Source],
        foreign: Sequence[str],
        worded: Container[str],
        is_common: IsCommon,
    ) -> None:
        self._is_common = is_common
        self.graphs = read_own_graphs(sources, foreign, worded)
        self.entities = find_entities(self.graphs, is_common)
        self.graphs.texts = self.graphs.texts.take(np.zeros(0, np.int32))
        pa.default_memory_pool().release_unused()
        self._is_word = (self.entities.of_key < 0) & self.graphs.is_used
        self.words = plain_terms(self.graphs.keys.filter(self._is_word))
        """The names that are ordinary words, and so share their terms with other sources."""

    def counts(self) -> dict[int, dict[str, int]]:
        """Return what the manifest says of each source."""
        of_key = self.entities.of_key
        is_unnamed = ~np.append(self.entities.is_named, True)[of_key]
        counts = {}
        for number, edges in self.graphs.edges.items():
            nodes = self.graphs.nodes_of(number)
            unnamed = int((nodes & is_unnamed).sum())
            counts[number] = {"nodes": int(nodes.sum()), "edges": edges.size, "unnamed": unnamed}
        return counts

    def save(self, folder: Path, words: pa.Array, word_terms: Array) -> None:
        """Save the entities and the index. `word_terms` has the place in `words` of each word."""
        entities, names = self.entities, self.entities.names
        about = EntityTerms(node=names.node + len(words), source=names.source)
        store.save_columns(folder, "entities", about)
        store.save_strings(folder, "ids", entities.ids)
        store.save_strings(folder, "descriptions", entities.descriptions)
        terms = np.unique(word_terms)
        terms = terms[~matches(words.take(terms), "^/c/")]
        rows = stack(
            [
                NameRows(term=terms).plus(kind=np.int8(NAME), language=np.int8(0)),
                NameRows(
                    term=np.arange(len(words), len(words) + names.size, dtype=np.int32),
                    kind=names.kind,
                    language=names.language,
                ),
            ]
        )
        texts = pa.concat_arrays([words.take(terms), entities.texts])
        teaches = (names.kind <= SYNONYM) & (names.node < MAX_NODES)
        teachers = np.concatenate([np.full_like(terms, -1), np.where(teaches, names.node, -1)])
        for name, table in index_names(texts, rows, teachers, self._is_common).items():
            store.save_by_key(folder, name, table)

    def edges(
        self, word_count: int, word_terms: Array, relation_number: Mapping[str, int]
    ) -> Iterator[tuple[int, Edges]]:
        """Yield each source's number and its edges, between the compiled graph's terms."""
        term = self.entities.of_key + word_count
        term[self._is_word] = word_terms
        keys = map(relation_key, self.graphs.relations)
        relation = np.array([relation_number[key] for key in keys], np.int32)
        for number, edges in self.graphs.edges.items():
            ends = {"head": term[edges.head], "tail": term[edges.tail]}
            yield number, edges.plus(**ends, relation=relation[edges.relation])


def hierarchy_steps(reach: Sequence[Reach], relations: list[str]) -> Steps:
    numbers = list(map(relations.index, HIERARCHY))
    rows = stack([part.where(np.isin(part.relation, numbers)) for part in reach])
    steps = Steps({name: rows[name] for name in ("term", "node", "relation", "weight", "source")})
    same = steps.where(steps.relation == relations.index("Synonym"))
    return stack([steps, same.plus(term=same.node, node=same.term)])
