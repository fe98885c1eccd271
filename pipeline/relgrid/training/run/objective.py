"""What a model is trained to do: a batch's targets, the loss, and what its outputs mean."""

from collections.abc import Sequence
from itertools import groupby

import pyarrow as pa
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from relgrid.attaching.heads import SCORE
from relgrid.bundle.example import Example
from relgrid.bundle.schema import CORRECT
from relgrid.bundle.tensors import Batch
from relgrid.errors import RelgridError
from relgrid.settings.training import TrainSettings
from relgrid.training.run_folder import TrainedOn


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

    def columns(self, logits: Tensor, examples: Sequence[Example]) -> dict[str, pa.Array]:
        """Return the columns that a table of predictions has for these outputs."""
        shares, predicted = (part.numpy() for part in self.decide(logits, examples))
        return {
            "prediction": pa.array(self.labels).take(predicted),
            "probabilities": pa.StructArray.from_arrays(list(shares.T.copy()), self.labels),
        }


class RegressionObjective(Objective):
    """Squared error on standardized labels, so that one learning rate suits any unit."""

    def __init__(self, mean: float, deviation: float) -> None:
        super().__init__([SCORE])
        self.mean, self.deviation = mean, deviation

    def targets(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        values = [(float(str(e.label)) - self.mean) / self.deviation for e in examples]
        return {"labels": torch.tensor(values)}

    def loss(self, logits: Tensor, targets: Batch) -> Tensor:
        return functional.mse_loss(logits[:, 0], targets["labels"], reduction="sum")

    def columns(self, logits: Tensor, examples: Sequence[Example]) -> dict[str, pa.Array]:
        return {"prediction": pa.array(logits[:, 0].double().numpy() * self.deviation + self.mean)}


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


def objective_for(bundle: TrainedOn, settings: TrainSettings | None = None) -> Objective:
    """Return the objective that the bundle's labels call for. Only training needs settings."""
    if scale := bundle.get("label_scale"):
        if settings and settings.reward:
            raise RelgridError("--reward needs classes, and the labels are numbers. Leave it out.")
        return RegressionObjective(*scale)
    kind = ChoiceObjective if bundle.get("has_questions") else Objective
    return kind(bundle["labels"], settings.reward_share if settings else 0)


def _question(example: Example) -> str | None:
    return example.group
