"""Which graphs to link with."""

from pathlib import Path

from relgrid.settings.base import (
    OptionalPath,
    Paths,
    PathText,
    Settings,
    cache_root,
)


class SourceSettings(Settings):
    conceptnet: PathText = "official"
    """ConceptNet's dump: a path, a URL, none, or official (5.7.0, a 498 MB download, once). api
    asks the web API for the inputs' words instead."""
    conceptnet_api: str = "https://api.conceptnet.io"
    """The server that --conceptnet api asks."""
    wordnet: PathText = "builtin"
    """WordNet: a zip, a folder, a URL, none, or builtin (3.0)."""
    triples: Paths = []
    """Your own graph, as a file or URL: a table of head, relation, tail[, weight], OBO, OWL, RDF,
    OBO Graphs JSON, KGX, KGTK or GraphML."""
    nodes: Paths = []
    """Names for a graph's ids: a file or URL with the columns id, name[, synonym, description]."""
    omw: Paths = []
    """Words of other languages: an Open Multilingual Wordnet .tab file, its URL, or a folder."""
    templates: OptionalPath = None
    """A file that adds or overrides relations: columns name, symmetric, forward, backward."""
    cache: OptionalPath = None
    """The cache folder. Without it: RELGRID_CACHE, else ./kg_cache."""
    refresh: bool = False
    """Ask the sources that have a URL whether they have changed."""

    @property
    def cache_root(self) -> Path:
        return cache_root(self.cache)
