"""What a build says at its end."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from relgrid.building.source_counts import source_lines
from relgrid.bundle.manifest_types import Manifest
from relgrid.runtime.remote import Place


@dataclass(frozen=True)
class Summary:
    out: Place
    seconds: dict[str, float]
    remarks: list[str]
    manifest: Manifest
    encoded: int = 0
    changes: tuple[str, ...] = ()
    unchanged: bool = False

    def __str__(self) -> str:
        manifest, counts = self.manifest, self.manifest["counts"]
        rows = list(manifest["splits"].items())
        rows += [("all", counts)] if len(rows) > 1 else []
        width = max(len(name) for name in ["split", *manifest["splits"]])
        lines = [f"{'split':<{width}}  {'pairs':>10}  with a link  {'links':>12}"]
        lines += [
            f"{name:<{width}}  {of['pairs']:>10,}  "
            f"{of['linked_pairs'] / of['pairs']:>11.1%}  {of['links']:>12,}"
            for name, of in rows
        ]
        vectors = f"{counts['sentences']:,} vectors ({self.encoded:,} newly encoded)"
        lines.append(
            f"{counts['triples']:,} triples, {vectors if manifest['encoder'] else 'no vectors'}"
        )
        if facts := manifest["facts"]:
            by = "words and vectors" if facts["search"] == "both" else facts["search"]
            lines.append(
                f"{counts['facts']:,} facts; each pair has its best {facts['top']}, by {by}"
            )
        lines += [
            f"{split} joins {len(files)} files, in this order: "
            + _listed(file["name"] for file in files)
            for split, files in manifest["inputs"].items()
            if len(files) > 1
        ]
        if languages := manifest.get("languages"):
            shares = (
                f"{code} {of['linked_pairs'] / of['pairs']:.1%}" for code, of in languages.items()
            )
            lines.append(f"With a link, by language: {', '.join(shares)}")
            if absent := sorted(set(manifest["linker"]["hypothesis_language"]) - set(languages)):
                lines.append(f"No pair is in {', '.join(absent)}. Check the inputs.")
        lines += source_lines(manifest)
        lines += self.remarks
        if not counts["links"]:
            lines.append(
                "No pair has a link. Check the texts' language, the graph and the filters."
            )
        lines += self.changes
        lines.append(", ".join(f"{step} {seconds:.1f} s" for step, seconds in self.seconds.items()))
        lines.append(f"Bundle{' (unchanged)' if self.unchanged else ''}: {self.out}")
        return "\n".join(lines)


def _listed(names: Iterable[str]) -> str:
    runs = ((name, len(list(run))) for name, run in groupby(names))
    return ", ".join(name if count == 1 else f"{count} named {name}" for name, count in runs)
