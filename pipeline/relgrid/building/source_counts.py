"""What each source gave to a bundle, for the summary of a build and for the report."""

from collections.abc import Iterator

from relgrid.bundle.manifest_types import Manifest, SourceEntry

COLUMNS = ("source", "nodes", "edges", "links")


def source_rows(manifest: Manifest) -> list[tuple[str, ...]]:
    """Return a row of COLUMNS for each source. Older bundles have none."""
    return [
        (source["name"], *(f"{n:,}" for n in (source["nodes"], source["edges"], source["links"])))
        for source in manifest["sources"]
        if "nodes" in source and "links" in source
    ]


def source_warnings(manifest: Manifest) -> Iterator[str]:
    """Yield a warning, with its likely cause, for each of the user's graphs that gave no link."""
    own = [source for source in manifest["sources"] if "unnamed" in source]
    has_edges = any(source["edges"] for source in own)
    for source in own:
        only_names_others = has_edges and not source["edges"]
        if source.get("links") == 0 and not only_names_others:
            yield f"Warning: {source['name']} gave no link. {_likely_cause(source)}"


def source_lines(manifest: Manifest) -> list[str]:
    """Return the table of sources and its warnings as lines of text."""
    if not (rows := source_rows(manifest)):
        return []
    width = max(len(row[0]) for row in [COLUMNS, *rows])
    lines = [
        f"{name:<{width}}" + "".join(f"  {count:>12}" for count in counts)
        for name, *counts in [COLUMNS, *rows]
    ]
    return [*lines, *source_warnings(manifest)]


def _likely_cause(source: SourceEntry) -> str:
    if 2 * source["unnamed"] > source["nodes"]:
        return (
            f"{source['unnamed']:,} of its {source['nodes']:,} nodes have only ids, and no name in "
            "the texts' language. Pass their names with --nodes FILE."
        )
    if not source["edges"]:
        return "It has names and no edges. Pass its edges with --triples FILE."
    return (
        "No pair names two nodes that it joins, or a filter left them out. "
        "`relgrid explain` can look a name up."
    )
