"""Examples that belong to no bundle's files, such as pairs that were linked just now."""

from typing import Any

import pyarrow as pa

from relgrid.bundle.example import Example
from relgrid.bundle.manifest_types import LinkEntries
from relgrid.bundle.store import Store
from relgrid.errors import RelgridError


class MemoryStore(Store):
    """`tables` has "examples", "triples" and, if `entries` names an encoder, "vectors"."""

    def __init__(self, entries: LinkEntries, tables: dict[str, pa.Table]) -> None:
        self.entries, self.tables, self.parts = entries, tables, {}
        self.manifest = {"labels": [], "splits": {}, "counts": {}, **entries}  # type: ignore[typeddict-item]

    def __reduce__(self) -> tuple[Any, ...]:
        return MemoryStore, (self.entries, self.tables)

    def files(self, folder: str) -> list[str]:
        return [folder]

    def read(self, name: str, columns: list[str] | None = None) -> pa.Table:
        return self.tables[name].select(columns) if columns else self.tables[name]

    def examples(self) -> list[Example]:
        part = self.part("examples")
        return [Example(self, part, row) for row in range(len(part))]

    def require_like(self, other: LinkEntries, with_vectors: bool) -> None:
        """Refuse a bundle that numbers its relations otherwise, or has another encoder."""
        sides = self.entries, other
        names = [[row["name"] for row in side["relations"]] for side in sides]
        encoders = [side["encoder"] and side["encoder"]["revision"] for side in sides]
        if names[0] != names[1] or (with_vectors and encoders[0] != encoders[1]):
            raise RelgridError(
                "These examples have other relations or another encoder than the collator's "
                "bundle. Make them with Linker.from_bundle(that bundle)."
            )
