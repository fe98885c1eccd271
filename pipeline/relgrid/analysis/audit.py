"""How much of a data set can be solved without reading it."""

from dataclasses import dataclass, field
from math import sqrt

from relgrid.analysis import audit_probes as probes
from relgrid.analysis.audit_items import MAX_ITEMS, Items, load_items
from relgrid.arrays import Array
from relgrid.bundle.reader import Bundle

MAX_LABELS = 100
FOR_PAIRS = (probes.majority_label, probes.hypothesis_only, probes.relation_counts)
FOR_QUESTIONS = (
    probes.majority_label,
    probes.longest_choice,
    probes.rarest_word,
    probes.hypothesis_only,
    probes.last_four_tokens,
    probes.relation_counts,
)
LEARNED = (probes.hypothesis_only, probes.last_four_tokens, probes.relation_counts)


@dataclass(frozen=True)
class Result:
    share: float
    low: float
    high: float

    def __str__(self) -> str:
        interval = f" ({100 * self.low:.1f} to {100 * self.high:.1f})"
        return f"{self.share:.1%}{interval if self.low < self.high else ''}"


@dataclass(frozen=True)
class Audit:
    results: dict[str, dict[str, Result]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def probes(self) -> list[str]:
        return max(map(list, self.results.values()), key=len, default=[])

    def is_shortcut(self, split: str, probe: str) -> bool:
        """Return whether it clearly beats chance and (if another probe) the majority label."""
        found = self.results[split]
        rivals = ["chance"] if probe == "majority_label" else ["chance", "majority_label"]
        return probe in found and all(found[probe].low > found[name].share for name in rivals)

    def shares(self) -> dict[str, dict[str, float]]:
        return {
            split: {probe: result.share for probe, result in found.items()}
            for split, found in self.results.items()
        }

    def __str__(self) -> str:
        lines = []
        for split, found in self.results.items():
            lines.append(split)
            lines += [
                f"  {probe:<18}{result}{'  shortcut' if self.is_shortcut(split, probe) else ''}"
                for probe, result in found.items()
            ]
        return "\n".join(lines + self.notes)


def run_audit(bundle: Bundle) -> Audit:
    if bundle.is_regression:
        return Audit(notes=["The labels are real numbers, and the probes choose among classes."])
    audit, questions = Audit(), bundle.has_questions
    loaded = {name: load_items(split, questions) for name, split in bundle.items()}
    splits = {name: items for name, items in loaded.items() if items}
    audit.notes.extend(f"{name} has no labels." for name in loaded if name not in splits)
    known = splits.get("train")
    wanted: tuple[probes.Probe, ...] = FOR_QUESTIONS if questions else FOR_PAIRS
    if bundle.manifest["linker"].get("single_text"):  # Its hypothesis is all there is to read.
        wanted = tuple(probe for probe in wanted if probe is not probes.hypothesis_only)
    if obstacle := _obstacle(known, len(bundle.labels), len(splits)):
        names = ", ".join(probe.__name__ for probe in wanted if probe in LEARNED)
        audit.notes.append(f"Not run: {names}. {obstacle}")
        wanted = tuple(probe for probe in wanted if probe not in LEARNED)
    solvers = {probe: probe(known) for probe in wanted} if known else {}
    labels = len({label for items in splits.values() for label in items.labels.tolist()})
    for name, items in splits.items():
        chance = float((1 / items.sizes).mean()) if questions else 1 / labels
        audit.results[name] = {"chance": Result(chance, chance, chance)} | {
            probe.__name__: _result((solvers.get(probe) or probe(items))(items))
            for probe in wanted
            if not (probe in LEARNED and items is known)
        }
        if items.is_sample:
            audit.notes.append(f"{name} is a sample of {MAX_ITEMS:,}.")
    return audit


def _obstacle(known: Items | None, labels: int, splits: int) -> str | None:
    if not known or splits < 2:
        return "These need a labelled split named train, and another to score."
    if labels > MAX_LABELS or len(set(known.labels.tolist())) < 2:
        return f"These need from 2 to {MAX_LABELS} labels in train."
    return None


def _result(credit: Array) -> Result:
    """Return the mean credit, with Wilson's 95% interval."""
    share, weight = float(credit.mean()), 1.96**2 / len(credit)
    spread = sqrt(weight * share * (1 - share) + weight**2 / 4)
    return Result(share, *((share + weight / 2 + sign * spread) / (1 + weight) for sign in (-1, 1)))
