"""CAT (Le Berre and Langlais, 2020): the facts follow the question in the input text."""

from collections.abc import Sequence

from relgrid.bundle.example import Example
from relgrid.bundle.reader import Bundle
from relgrid.training.layers.blueprint import Blueprint, Collate
from relgrid.training.layers.fact_choice import FactChoice
from relgrid.training.models import transformer


class Model(transformer.Model):
    facts: FactChoice

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self.facts = FactChoice(blueprint.settings)

    def collator(self, bundle: Bundle) -> Collate:
        self.facts.candidates(bundle)
        return super().collator(bundle)

    def premises(self, examples: Sequence[Example]) -> list[str]:
        """Return each premise with its facts.

        The best come first, so that a cut takes the worst.
        """
        return [
            " ".join([example.premise, *(f"{fact.rstrip('.')}." for fact in self.facts(example))])
            for example in examples
        ]
