"""What a model is trained to do: a batch's targets, the loss, and what its outputs mean."""

from collections.abc import Sequence
from itertools import groupby

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from relgrid.bundle.example import Example
from relgrid.bundle.schema import CORRECT
from relgrid.bundle.tensors import Batch


class Objective:
    """Cross-entropy over the labels."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = list(labels)

    def targets(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        return {"labels": torch.tensor([self.labels.index(str(e.label)) for e in examples])}

    def loss(self, logits: Tensor, targets: Batch) -> Tensor:
        """Summed, so that the pieces of a batch add up."""
        return torch.nn.functional.cross_entropy(logits, targets["labels"], reduction="sum")

    def decide(self, logits: Tensor, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
        """([rows, labels] probabilities, [rows] the predicted labels' numbers)."""
        return logits.softmax(1), logits.argmax(1)


class ChoiceObjective(Objective):
    """Cross-entropy over each question's choices. A choice's score is its odds of being right."""

    def targets(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        labels = [[e.label for e in choices] for _, choices in groupby(examples, _question)]
        right = [of_question.index(CORRECT) for of_question in labels]
        return {"labels": torch.tensor(right), "sizes": torch.tensor(list(map(len, labels)))}

    def loss(self, logits: Tensor, targets: Batch) -> Tensor:
        return super().loss(self._by_question(logits, targets["sizes"].tolist()), targets)

    def decide(self, logits: Tensor, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
        sizes = [len(list(choices)) for _, choices in groupby(examples, _question)]
        scores = self._by_question(logits, sizes)
        places = torch.arange(scores.shape[1])
        exists = places < torch.tensor(sizes)[:, None]
        share, is_best = scores.softmax(1)[exists], (places == scores.argmax(1)[:, None])[exists]
        return torch.stack([share, 1 - share], 1), (~is_best).long()

    def _by_question(self, logits: Tensor, sizes: list[int]) -> Tensor:
        """[questions, choices]. The labels are "correct" and "incorrect", in that order."""
        scores = (logits[:, 0] - logits[:, 1]).split(sizes)
        return pad_sequence(list(scores), batch_first=True, padding_value=-torch.inf)


def objective_for(labels: Sequence[str], has_questions: bool) -> Objective:
    return (ChoiceObjective if has_questions else Objective)(labels)


def _question(example: Example) -> str | None:
    return example.group
