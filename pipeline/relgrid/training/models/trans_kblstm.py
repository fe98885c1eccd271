"""Trans-KBLSTM (Varun, Sharma and Gupta, 2022): a BiLSTM with links beside a transformer."""

from pathlib import Path

import torch
from torch import Tensor, nn

from relgrid.bundle.reader import Bundle
from relgrid.bundle.subwords import SIDES
from relgrid.bundle.tensors import Batch, link_shares
from relgrid.training.layers.attention import KnowledgeAttention
from relgrid.training.layers.backbone import Backbone
from relgrid.training.layers.bilstm import BiLSTM, mean_and_max
from relgrid.training.layers.blueprint import Blueprint, Collate
from relgrid.training.layers.classifier import Classifier, Output
from relgrid.training.layers.links import LinkVectors
from relgrid.training.layers.words import WordVectors, subword_means

LAYERS, HEADS = 2, 4


class Model(Classifier):
    backbone: Backbone

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        settings = blueprint.settings
        self.words = WordVectors(blueprint) if settings.word_vectors else None
        self.links = LinkVectors(blueprint)
        self.reads_vectors = self.links.kind == "vectors"
        self.backbone = blueprint.backbone()
        embeddings = self.backbone.network.get_input_embeddings()
        word_size = self.words.size if self.words else embeddings.embedding_dim
        size, knowledge_size = 2 * settings.lstm_size, settings.lstm_size
        self.encoder = BiLSTM(word_size, settings.lstm_size, LAYERS, settings.dropout)
        self.attention = KnowledgeAttention(size, HEADS, self.links.size, knowledge_size)
        self.compose = nn.Sequential(
            nn.Linear(4 * size + knowledge_size, size), nn.GELU(), nn.Linear(size, size), nn.GELU()
        )
        last = nn.Linear(size, self.backbone.size)
        # Without the norm, a branch that starts at zero can stall with two labels merged.
        self.mix = nn.Sequential(
            nn.Dropout(settings.dropout), nn.Linear(self.backbone.size + 4 * size, size),
            nn.LayerNorm(size), nn.GELU(), last,
        )  # fmt: skip
        self.skips = not settings.no_mix_skip
        if self.skips:
            # The branch adds nothing at first, so training starts from the backbone's accuracy.
            nn.init.zeros_(last.weight)
            nn.init.zeros_(last.bias)

    def collator(self, bundle: Bundle) -> Collate:
        return self.links.collator(
            bundle,
            self.backbone.tokenizer,
            max_length=self.backbone.max_length,
            vocabulary=self.words.vocabulary if self.words else None,
        )

    def forward(self, batch: Batch) -> Output:
        batch = {**batch, "link_vectors": self.links(batch)}
        masks = [batch[f"{side}_mask"] for side in SIDES]
        p, h = map(self.encoder, self._word_vectors(batch), masks, strict=True)
        attended = self.attention(p, h, batch)
        pooled = self.backbone(batch)
        features = [pooled]
        for states, (context, knowledge, _), mask in zip((p, h), attended, masks, strict=True):
            parts = [states, context, states - context, states * context, knowledge]
            features.append(mean_and_max(self.compose(torch.cat(parts, -1)), mask))
        mixed = self.mix(torch.cat(features, -1))
        logits = self.backbone.classify(pooled + mixed if self.skips else mixed)
        if self.training:
            return Output(logits)
        row, i, j = batch["link_index"].unbind(1)
        both_ways = attended[0].weights[row, :, i, j] + attended[1].weights[row, :, j, i]
        return Output(logits, both_ways.mean(1) / 2 * link_shares(batch))

    def save(self, folder: Path) -> None:
        super().save(folder)
        if self.words:
            self.words.save(folder)

    @torch.no_grad()
    def _word_vectors(self, batch: Batch) -> list[Tensor]:
        if self.words:
            vectors = [self.words(batch[f"{side}_ids"]) for side in SIDES]
        else:
            subwords = self.backbone.network.get_input_embeddings()(batch["input_ids"])
            vectors = [subword_means(subwords, batch[f"{side}_spans"]) for side in SIDES]
        return [nn.functional.layer_norm(side, side.shape[-1:]) for side in vectors]
