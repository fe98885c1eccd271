"""What a build says at its end."""

from dataclasses import dataclass
from pathlib import Path

from relgrid.bundle.manifest import Manifest


@dataclass(frozen=True)
class Summary:
    out: Path
    seconds: dict[str, float]
    empty_texts: int
    manifest: Manifest
    encoded: int = 0
    changes: tuple[str, ...] = ()
    unchanged: bool = False

    def __str__(self) -> str:
        manifest, counts = self.manifest, self.manifest["counts"]
        rows = [*manifest["splits"].items(), *[("all", counts)] * (len(manifest["splits"]) > 1)]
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
        lines += [
            f"{split} joins {len(files)} files, in this order: "
            + ", ".join(file["name"] for file in files)
            for split, files in manifest["inputs"].items()
            if len(files) > 1
        ]
        if self.empty_texts:
            lines.append(
                f"{self.empty_texts:,} pair(s) with an empty premise or hypothesis were kept"
            )
        if not counts["links"]:
            lines.append(
                "No pair has a link. Check the texts' language, the graph and the filters."
            )
        lines += self.changes
        lines.append(", ".join(f"{step} {seconds:.1f} s" for step, seconds in self.seconds.items()))
        lines.append(f"Bundle{' (unchanged)' * self.unchanged}: {self.out}")
        return "\n".join(lines)
