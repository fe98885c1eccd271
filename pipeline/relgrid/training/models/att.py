"""ATT (Le Berre and Langlais, 2020): the backbone's output attends over the facts' vectors."""

import json
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from relgrid.bundle.example import Example
from relgrid.bundle.reader import Bundle
from relgrid.bundle.tensors import Batch
from relgrid.encoding.cached import Encoding
from relgrid.errors import RelgridError
from relgrid.runtime.cache import Cache
from relgrid.runtime.digests import folder_digest
from relgrid.runtime.hub import Pretrained, find_model
from relgrid.runtime.places import known_places, remember_place
from relgrid.settings.base import cache_root
from relgrid.training.layers.blueprint import Blueprint, Collate
from relgrid.training.layers.classifier import Output
from relgrid.training.layers.fact_choice import FactChoice
from relgrid.training.models import transformer

ENCODER = "fact-encoder.json"


class Model(transformer.Model):
    facts: FactChoice
    freezable = True

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        settings, size = blueprint.settings, self.backbone.size
        self.facts = FactChoice(settings)
        self.encoding = Encoding.of(
            _encoder(blueprint), settings, Cache(cache_root(settings.cache))
        )
        width = self.encoding.vectors_of(["a fact"]).shape[1]
        self.query = nn.Linear(size, width)
        self.value = nn.Sequential(nn.Linear(width, size), nn.Tanh())
        self.mix = nn.Sequential(
            nn.Linear(3 * size, size), nn.GELU(), last := nn.Linear(size, size)
        )
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)

    def collator(self, bundle: Bundle) -> Collate:
        plain, texts = super().collator(bundle), ["", *self.facts.candidates(bundle)]
        place = {text: number for number, text in enumerate(texts)}
        vectors = torch.from_numpy(self.encoding.vectors_of(texts))
        vectors = nn.functional.layer_norm(vectors, vectors.shape[1:])

        def collate(examples: Sequence[Example]) -> dict[str, Tensor]:
            # The empty text stands for "none of these", and pads.
            rows = [torch.tensor([0, *map(place.__getitem__, self.facts(e))]) for e in examples]
            numbers = pad_sequence(rows, batch_first=True)
            padding = (numbers == 0) & (torch.arange(numbers.shape[1]) > 0)
            return plain(examples) | {"fact_vectors": vectors[numbers], "fact_padding": padding}

        return collate

    def forward(self, batch: Batch) -> Output:
        pooled, facts = self.backbone(batch), batch["fact_vectors"]
        scores = (facts * self.query(pooled)[:, None]).sum(-1) / facts.shape[-1] ** 0.5
        weights = scores.masked_fill(batch["fact_padding"], -torch.inf).softmax(1)
        read = (weights[..., None] * self.value(facts)).sum(1)
        mixed = self.mix(torch.cat([pooled, read, pooled * read], -1))
        return Output(self.backbone.classify(pooled + mixed))

    def save(self, folder: Path) -> None:
        super().save(folder)
        encoder = self.encoding.model
        about = {"name": encoder.name, "revision": encoder.revision, "folder": None}
        if encoder.folder:
            remember_place(encoder.revision, encoder.folder)
            about["folder"] = encoder.name
        (folder / ENCODER).write_text(json.dumps(about))


def _encoder(blueprint: Blueprint) -> Pretrained:
    if not blueprint.stored:
        return find_model(blueprint.settings.fact_encoder, None, "--fact-encoder")
    about = json.loads((blueprint.stored / ENCODER).read_bytes())
    if not about["folder"]:
        return find_model(about["name"], about["revision"], "--fact-encoder")
    for folder in [Path(about["folder"]).absolute(), *known_places(about["revision"])]:
        if folder.is_dir() and folder_digest(folder) == about["revision"]:
            return find_model(str(folder))
    raise RelgridError(
        f"The run's fact encoder, a folder named {about['name']}, has changed or is not here. "
        "Put the run's own in the current folder."
    )
