"""One split's parts, in order, as its shards: with ids that are unique, and cut to size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa

from relgrid.arrays import offsets_of
from relgrid.inputs import extras
from relgrid.inputs.parts import Part
from relgrid.text.ids import text_id


@dataclass(frozen=True)
class NewShard:
    pairs: pa.Table
    size: float
    """As a share of a full shard, by its pairs or its characters."""


class SplitShards:
    def __init__(self, split: str, max_pairs: int, max_characters: int) -> None:
        self.split, self.max_pairs, self.max_characters = split, max_pairs, max_characters
        self._taken: set[int] = set()
        self._records = self._pairs = self._characters = 0
        self._pieces: list[pa.RecordBatch] = []

    def add(self, part: Part) -> Iterator[NewShard]:
        """Yield the shards that this part fills. A question's choices stay together."""
        ids, groups = (pa.array(names, pa.string()) for names in self._ids(part))
        columns = part.columns | {"id": ids, "group": groups}
        if part.extra:
            columns["extra"] = pa.StructArray.from_arrays(part.extra.values(), list(part.extra))
        batch = pa.record_batch(columns)
        pairs = offsets_of(np.fromiter(map(len, part.choices), np.int64).clip(1))
        characters, start = offsets_of(part.characters), 0
        while start < len(part.names):
            full = min(
                pairs.searchsorted(pairs[start] + self.max_pairs - self._pairs),
                characters.searchsorted(
                    characters[start] + self.max_characters - self._characters, "right"
                ),
            )
            end = min(int(full), len(part.names))
            self._pieces.append(batch[pairs[start] : pairs[end]])
            self._pairs += int(pairs[end] - pairs[start])
            self._characters += int(characters[end] - characters[start])
            if end == full:
                yield from self.rest()
            start = end

    def rest(self) -> Iterator[NewShard]:
        """Yield the pairs that no shard has yet, if there are any."""
        if self._pieces:
            size = max(self._pairs / self.max_pairs, self._characters / self.max_characters)
            shard = NewShard(_joined(self._pieces), size)
            self._pieces, self._pairs, self._characters = [], 0, 0
            yield shard

    def _ids(self, part: Part) -> tuple[list[str], list[str | None]]:
        """Return each pair's id, and that of its question."""
        taken, ids = self._taken, []
        groups: list[str | None] = []

        def unique(name: str, number: int) -> str:
            while (hashed := text_id(name)) in taken:
                name = f"{name}#{number}"
            taken.add(hashed)
            return name

        records = zip(part.names, part.choices, strict=True)
        for number, (own, choices) in enumerate(records, self._records):
            name = unique(own or f"{self.split}-{number}", number)
            if choices:
                ids += [unique(f"{name}-{key}", number) for key in choices]
                groups += [name] * len(choices)
            else:
                ids.append(name)
                groups.append(None)
        self._records += len(part.names)
        return ids, groups


def _joined(pieces: Sequence[pa.RecordBatch]) -> pa.Table:
    """Return the pieces as one table, whose `extra` has the columns of them all."""
    own = [piece["extra"] if "extra" in piece.column_names else None for piece in pieces]
    types: dict[str, pa.DataType] = {}
    extras.note_types(types, chain.from_iterable(extra.type for extra in own if extra is not None))
    names = [name for name in pieces[0].column_names if name != "extra"]
    table = pa.Table.from_batches(piece.select(names) for piece in pieces)
    if types:
        conformed = [
            extras.conform(extra, len(piece), pa.struct(types))
            for extra, piece in zip(own, pieces, strict=True)
        ]
        table = table.append_column("extra", pa.chunked_array(conformed))
    return table.combine_chunks()
