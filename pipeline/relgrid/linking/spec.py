"""How to link new text exactly as a bundle's was linked."""

from dataclasses import dataclass

from relgrid.bundle.manifest_types import EncoderEntry, FactsEntry, GraphEntry, LinkEntries
from relgrid.errors import RelgridError
from relgrid.graph.store import Graph
from relgrid.linking.links import VERSION, LinkFinder
from relgrid.settings.links import CONTEXT_FREE, LinkSettings
from relgrid.settings.validation import validate
from relgrid.verbalize.relations import Relation


@dataclass(frozen=True)
class LinkSpec:
    """A build stores it in the manifest, and a run copies it from there."""

    graph: GraphEntry
    settings: LinkSettings
    relations: list[Relation]
    encoder: EncoderEntry | None
    facts: FactsEntry | None
    version: int = VERSION

    @classmethod
    def from_entries(cls, entries: LinkEntries, graph: GraphEntry) -> LinkSpec:
        values = dict(entries["linker"])
        version = values.pop("version")
        if version == 1:  # It had no other way to link, and so no settings for these.
            version, values = VERSION, CONTEXT_FREE | values
        relations = [Relation(**relation) for relation in entries["relations"]]
        settings = validate(LinkSettings, values)
        return cls(graph, settings, relations, entries["encoder"], entries.get("facts"), version)

    def to_entries(self) -> LinkEntries:
        return {
            "linker": {"version": self.version} | self.settings.model_dump(),
            "relations": [
                {
                    "name": r.name,
                    "symmetric": r.symmetric,
                    "forward": r.forward,
                    "backward": r.backward,
                }
                for r in self.relations
            ],
            "encoder": self.encoder,
            "facts": self.facts,
        }

    def require_supported(self, owner: object, release: str) -> None:
        """Refuse the links of a bundle or run that this linker cannot make again."""
        if self.version != VERSION:
            raise RelgridError(
                f"{owner} has links of version {self.version} of the linker, and this is version "
                f"{VERSION}. Build and train again, or link with relgrid {release}."
            )

    def finder(self, graph: Graph) -> LinkFinder:
        return LinkFinder(graph, self.settings, self.relations)
