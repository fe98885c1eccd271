"""The discourse marker augmented network (Pan et al., 2018), which can also read links."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import torch
from torch import Tensor, nn

from relgrid.bundle.example import Example
from relgrid.bundle.reader import Bundle
from relgrid.bundle.subwords import SIDES
from relgrid.bundle.tensors import Batch, LinkPooling, link_shares
from relgrid.training.layers.attention import LinkBias
from relgrid.training.layers.bilstm import BiLSTM, mean_and_max
from relgrid.training.layers.blueprint import Blueprint, Collate
from relgrid.training.layers.classifier import Classifier, Output
from relgrid.training.layers.links import LinkVectors
from relgrid.training.layers.sentences import SentenceEncoder
from relgrid.training.layers.words import TextVectors

log = logging.getLogger("relgrid")


class Similarity(nn.Module):
    """S[i, j] = v . [p[i]; h[j]; p[i] * h[j]; r_p; r_h], without making the joined vectors."""

    def __init__(self, size: int, sentence_size: int) -> None:
        super().__init__()
        self.sizes = [size] * 3 + [sentence_size] * 2
        self.v = nn.Parameter(torch.zeros(sum(self.sizes)))
        # From the start, like words attend to each other.
        nn.init.ones_(self.v.data[2 * size : 3 * size])

    def forward(self, p: Tensor, h: Tensor, r_p: Tensor, r_h: Tensor) -> Tensor:
        of_p, of_h, of_both, of_r_p, of_r_h = self.v.split(self.sizes)
        words = (p @ of_p)[:, :, None] + (h @ of_h)[:, None] + p * of_both @ h.mT
        return words + (r_p @ of_r_p + r_h @ of_r_h)[:, None, None]


class Model(Classifier):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.backbone, self.settings = None, (settings := blueprint.settings)
        if not (settings.marker_run or blueprint.stored):
            log.warning("Without --marker-run, dman has no marker encoder.")
        self.sentences = SentenceEncoder(blueprint) if settings.marker_folder else None
        self.words, self.links = TextVectors(blueprint), LinkVectors(blueprint)
        self.reads_vectors = self.links.kind == "vectors"
        half, sentence_size = settings.lstm_size, self.sentences.size if self.sentences else 0
        self.encoder = BiLSTM(self.words.size + 1, half, 1, 0)
        self.similarity = Similarity(2 * half, sentence_size)
        self.link_bias = LinkBias(self.links.size, 1)
        self.pooling = LinkPooling(self.links.size, half)
        self.compose = nn.Sequential(nn.Linear(9 * half, half), nn.GELU())
        self.modeller, self.dropout = BiLSTM(half, half, 1, 0), nn.Dropout(settings.dropout)
        self.head = nn.Sequential(
            nn.Linear(12 * half + sentence_size, 2 * half), nn.GELU(), self.dropout,
            nn.Linear(2 * half, len(blueprint.outputs)),
        )  # fmt: skip

    def collator(self, bundle: Bundle) -> Collate:
        length = self.settings.max_length
        links = self.links.collator(bundle, max_length=length)

        def collate(examples: Sequence[Example]) -> dict[str, Tensor]:
            batch = links(examples) | self.words.of_pairs(examples, length, "words")
            return batch | (self.sentences.inputs(examples, length) if self.sentences else {})

        return collate

    def forward(self, batch: Batch) -> Output:
        batch = {**batch, "link_vectors": self.links(batch)}
        masks = [batch[f"{side}_mask"] for side in SIDES]
        words = _with_matches(batch["premise_words"], batch["hypothesis_words"])
        p, h = map(self.encoder, map(self.dropout, words), masks, strict=True)
        r_p, r_h = self.sentences(batch) if self.sentences else (p[:, 0, :0],) * 2
        scores = self.similarity(p, h, r_p, r_h) + self.link_bias(batch)[..., 0]
        to_h, to_p = _attention(scores, masks[1]), _attention(scores.mT, masks[0])
        of_p = self._read(p, h, to_h, batch, "premise")
        of_h = self._read(h, p, to_p, batch, "hypothesis")
        logits = self.head(self.dropout(torch.cat([of_p, of_h, of_p * of_h, r_p * r_h], -1)))
        row, i, j = batch["link_index"].unbind(1)
        return Output(logits, (to_h[row, i, j] + to_p[row, j, i]) / 2 * link_shares(batch))

    def save(self, folder: Path) -> None:
        super().save(folder)
        self.words.save(folder)
        if self.sentences:
            self.sentences.save(folder)

    def _read(
        self,
        own: Tensor,
        other: Tensor,
        weights: Tensor,
        batch: Batch,
        side: Literal["premise", "hypothesis"],
    ) -> Tensor:
        context, mask = weights @ other, batch[f"{side}_mask"]
        parts = [own, context, own - context, own * context, self.pooling(weights, batch, side)]
        return mean_and_max(self.modeller(self.compose(torch.cat(parts, -1)), mask), mask)


def _attention(scores: Tensor, kept: Tensor) -> Tensor:
    """Return attention weights. A word may also attend to nothing, at a score of 0.

    Otherwise the sentence vectors, which add the same to every cell, would cancel in the softmax.
    """
    scores = scores.float().masked_fill(~kept[:, None], -torch.inf)
    return nn.functional.pad(scores, (0, 1)).softmax(-1)[..., :-1]


def _with_matches(p: Tensor, h: Tensor) -> list[Tensor]:
    """Return each word's vector, and 1 if the other side has the same word."""
    with torch.autocast(p.device.type, enabled=False):
        same = p @ h.mT > 0.99 * p.shape[-1]
    return [torch.cat([p, same.any(2)[..., None]], -1), torch.cat([h, same.any(1)[..., None]], -1)]
