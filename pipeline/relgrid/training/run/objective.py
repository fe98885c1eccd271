"""What a model is trained to do: a batch's targets, the loss, and what its outputs mean."""

from collections.abc import Sequence
from itertools import groupby

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from relgrid.bundle.example import Example
from relgrid.bundle.schema import CORRECT
from relgrid.bundle.tensors import Batch


class Objective:
    """(1 - reward) x cross-entropy - reward x the expected share of annotators who agree."""

    def __init__(self, labels: Sequence[str], reward: float = 0) -> None:
        self.labels, self.reward = list(labels), reward

    def targets(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        targets = {"labels": torch.tensor([self.labels.index(str(e.label)) for e in examples])}
        if self.reward:
            votes = (example.annotator_labels or [str(example.label)] for example in examples)
            shares = [[of.count(label) / len(of) for label in self.labels] for of in votes]
            targets["rewards"] = torch.tensor(shares)
        return targets

    def loss(self, logits: Tensor, targets: Batch) -> Tensor:
        """Return the summed loss, so that the pieces of a batch add up."""
        entropy = functional.cross_entropy(logits, targets["labels"], reduction="sum")
        if not self.reward:
            return entropy
        rewards = targets.get("rewards", functional.one_hot(targets["labels"], logits.shape[1]))
        return (1 - self.reward) * entropy - self.reward * (logits.softmax(1) * rewards).sum()

    def decide(self, logits: Tensor, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
        """Return ([rows, labels] probabilities, [rows] the predicted labels' numbers)."""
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
        """Return [questions, choices]. The labels are "correct" and "incorrect", in that order."""
        scores = (logits[:, 0] - logits[:, 1]).split(sizes)
        return pad_sequence(list(scores), batch_first=True, padding_value=-torch.inf)


def objective_for(labels: Sequence[str], has_questions: bool, reward: float = 0) -> Objective:
    return (ChoiceObjective if has_questions else Objective)(labels, reward)


def _question(example: Example) -> str | None:
    return example.group
