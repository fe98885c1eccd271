"""One premise and hypothesis, with its links in every shape that models use."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from relgrid.arrays import Array, expand_ranges
from relgrid.bundle.grid_html import grid_html
from relgrid.bundle.link import Fact, Link
from relgrid.bundle.prompts import prompt_of
from relgrid.bundle.store import Part, Store
from relgrid.bundle.tables import FoundFacts, Spans, StoredLinks
from relgrid.text.templates import wording
lazy from relgrid.bundle.geometric import pyg_data

Direction = Literal["both", "forward", "backward"]
KIM_FEATURES = ("synonym", "antonym", "hypernym", "hyponym", "co-hyponym")


def cells_of(links: StoredLinks) -> tuple[Array, Array, Array]:
    """Return (link, premise position, hypothesis position) for every cell that the links cover."""
    link, p = expand_ranges(links.p_start, links.p_end)
    row, h = expand_ranges(links.h_start[link], links.h_end[link])
    return link[row], p[row], h


def _column(name: str) -> Any:
    def value(self: Example) -> Any:
        column = self.part.columns.get(name)
        return None if column is None else column[self.row].as_py()

    return property(value)


class Example:
    """P and H are the numbers of premise and hypothesis tokens."""

    __slots__ = ("part", "row", "store")

    def __init__(self, store: Store, part: Part, row: int) -> None:
        self.store, self.part, self.row = store, part, row

    id: str = _column("id")
    premise: str = _column("premise")
    hypothesis: str = _column("hypothesis")
    label: str | None = _column("label")
    annotator_labels: list[str] | None = _column("annotator_labels")
    language: str | None = _column("language")
    group: str | None = _column("group")
    gold_fact: str | None = _column("gold_fact")
    extra: dict[str, Any] | None = _column("extra")
    premise_rows: list[dict[str, int]] | None = _column("premise_rows")

    def __repr__(self) -> str:
        return f"Example({self.id!r}, {self.hypothesis!r}, {self.link_arrays.size} links)"

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self.store, self.part.name, self.row)

    def _repr_html_(self) -> str:
        return grid_html(self)

    def offsets(self, side: str) -> Spans:
        """Return the characters of each token of the "premise" or the "hypothesis"."""
        return Spans(self.part.items(f"{side}_tokens", self.row))

    @property
    def premise_tokens(self) -> list[str]:
        return self._tokens("premise")

    @property
    def hypothesis_tokens(self) -> list[str]:
        return self._tokens("hypothesis")

    @property
    def token_rows(self) -> Array | None:
        """Return [P] each premise token's row in `premise_rows`, for a table."""
        if (rows := self.premise_rows) is None:
            return None
        return (
            np.searchsorted([row["start"] for row in rows], self.offsets("premise").start, "right")
            - 1
        )

    @property
    def shape(self) -> tuple[int, int]:
        return self.offsets("premise").size, self.offsets("hypothesis").size

    @property
    def link_arrays(self) -> StoredLinks:
        """Return the links' stored fields, and the rows of their relation, triple and vector."""
        return self.part.links.take(self.part.rows("links", self.row))

    @property
    def links(self) -> list[Link]:
        links, store = self.link_arrays, self.store
        texts = []
        for side in ("premise", "hypothesis"):
            text, at = getattr(self, side), self.offsets(side)
            spans = at.start[links[f"{side[0]}_start"]], at.end[links[f"{side[0]}_end"] - 1]
            texts.append([text[start:end] for start, end in zip(*spans, strict=True)])
        found = []
        for number, fields in enumerate(store.triples.take(links.triple).to_pylist()):
            stored = {name: column[number].item() for name, column in links.items()}
            if "backward_sentence" in fields:
                if not stored["forward"]:
                    fields["sentence"] = fields["backward_sentence"]
            elif not stored["forward"] and not fields["via"]:
                template = store.manifest["relations"][stored["relation"]]["backward"]
                fields["sentence"] = wording(template)(fields["head"], fields["tail"])
            elif (
                fields["via"]
                and "vector" in stored
                and store.manifest["linker"]["vector_text"] == "sentence"
            ):
                fields["sentence"] = store.vector_texts[stored["vector"]].as_py()
            fields = stored | fields
            found.append(
                Link(
                    texts[0][number], texts[1][number], *(fields[name] for name in Link._fields[2:])
                )
            )
        return found

    @property
    def facts(self) -> list[Fact]:
        """Return the retrieved facts, best first.

        The gold fact is among them only if it was found.
        """
        if "facts" not in self.part.columns:
            return []
        found, table = FoundFacts(self.part.items("facts", self.row)), self.store.facts
        rows = table.take(table["fact_id"].to_numpy().searchsorted(found.fact_id)).to_pylist()
        return [
            Fact(score=score, **row) for row, score in zip(rows, found.score.tolist(), strict=True)
        ]

    def relation_matrix(self, direction: Direction = "both", by_relation: bool = False) -> Array:
        """Return [P, H] of bool, or [P, H, relations].

        A symmetric link counts in either direction.
        """
        links = self._directed(direction)
        link, p, h = cells_of(links)
        matrix = np.zeros((*self.shape, len(self.store.symmetric) if by_relation else 1), bool)
        matrix[p, h, links.relation[link] * by_relation] = True
        return matrix if by_relation else matrix[..., 0]

    def relation_tensor(self, direction: Direction = "both") -> Array:
        """Return [P, H, D] of float32: each cell's mean link vector, or 0 if it has none."""
        vectors, links = self.store.vectors, self._directed(direction)
        link, p, h = cells_of(links)
        counts = np.zeros(self.shape, np.float32)
        np.add.at(counts, (p, h), 1)
        tensor = np.zeros((*self.shape, vectors.shape[1]), np.float32)
        np.add.at(tensor, (p, h), vectors[links.vector[link]] / counts[p, h, None])
        return tensor

    def kim_features(self) -> Array:
        """Return [P, H, 5] in the order of KIM_FEATURES. A hypernym is the hypothesis's word."""
        links = self.link_arrays
        names = np.array([relation["name"] for relation in self.store.manifest["relations"]])[
            links.relation
        ]
        hops = self.store.triple_index.hops[links.triple]
        kind_of = np.isin(names, ("IsA", "InstanceOf")) * (1 - hops / 8)
        values = np.stack(
            [
                names == "Synonym",
                (names == "Antonym") & (hops == 1),
                kind_of * links.forward,
                kind_of * ~links.forward,
                (names == "CoHyponym") & (hops == 1),
            ],
            axis=1,
        )
        link, p, h = cells_of(links)
        features = np.zeros((*self.shape, len(KIM_FEATURES)), np.float32)
        np.maximum.at(features, (p, h), values[link].astype(np.float32))
        return features

    def prompt(self, budget: int = 500, tokenizer: Any = None) -> str:
        """Return the best distinct link sentences, then any retrieved facts, one a line.

        `budget` counts characters or, with a Hugging Face tokenizer, its tokens. No line is cut.
        """

        def tokens(text: str) -> int:
            return len(tokenizer.encode(text, add_special_tokens=False))

        length: Callable[[str], int] = len if tokenizer is None else tokens
        return prompt_of(self.links, self.facts, budget, length)

    def to_pyg(self) -> Any:
        """Return a PyTorch Geometric `Data`, with a node for each linked mention."""
        return pyg_data(self.store, self.links, self.link_arrays, self.label)

    def to_networkx(self) -> Any:
        """Return a MultiDiGraph.

        A node is (side, first token, end token); an edge runs head to tail.
        """
        import networkx

        graph = networkx.MultiDiGraph(id=self.id)
        for link in self.links:
            ends = [("premise", link.p_start, link.p_end), ("hypothesis", link.h_start, link.h_end)]
            graph.add_node(ends[0], text=link.premise_text)
            graph.add_node(ends[1], text=link.hypothesis_text)
            graph.add_edge(*(ends if link.forward else ends[::-1]), **link._asdict())
        return graph

    def _tokens(self, side: str) -> list[str]:
        text, at = getattr(self, side), self.offsets(side)
        return [
            text[start:end] for start, end in zip(at.start.tolist(), at.end.tolist(), strict=True)
        ]

    def _directed(self, direction: Direction) -> StoredLinks:
        links = self.link_arrays
        if direction == "both":
            return links
        if direction not in ("forward", "backward"):
            raise ValueError(f"direction is {direction!r}, not 'both', 'forward' or 'backward'")
        return links.where(
            self.store.symmetric[links.relation] | (links.forward == (direction == "forward"))
        )


def _reopen(store: Store, name: str, row: int) -> Example:
    return Example(store, store.part(name), row)
