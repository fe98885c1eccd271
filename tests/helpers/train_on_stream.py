"""Two epochs on a stream in each trainer: python train_on_stream.py BUNDLE OUT"""

import json
import os
import sys
from functools import partial
from pathlib import Path

import torch
from torch.utils.data import DataLoader

import relgrid


def with_numbers(collator, examples):
    numbers = torch.tensor([int(example.premise.split()[0]) for example in examples])
    return collator(examples) | {"numbers": numbers}


def main(bundle, out):
    # The loaders' workers import this file, and need none of these.
    import lightning
    from accelerate import Accelerator
    from transformers import Trainer, TrainingArguments

    streams = {name: bundle["data"].stream(True) for name in ("trainer", "accelerate", "lightning")}
    seen = {name: [] for name in streams}
    collate = partial(with_numbers, bundle.collator())

    class Model(lightning.LightningModule):
        def __init__(self, name):
            super().__init__()
            self.layer, self.name = torch.nn.Linear(1, 1), name

        def forward(self, numbers, link_index, **_):
            seen[self.name].append((numbers.tolist(), len(link_index)))
            return {"loss": self.layer(numbers[:, None].float()).mean()}

        def training_step(self, batch):
            return self(**batch)["loss"]

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters())

    arguments = TrainingArguments(
        out, use_cpu=True, num_train_epochs=2, per_device_train_batch_size=4, save_strategy="no"
    )
    Trainer(Model("trainer"), arguments, collate, streams["trainer"]).train()

    loader = DataLoader(streams["accelerate"], 4, collate_fn=collate, num_workers=2)
    loader = Accelerator(cpu=True).prepare(loader)
    for batch in [*loader, *loader]:
        Model("accelerate")(**batch)

    loader = DataLoader(streams["lightning"], 5, collate_fn=collate, num_workers=2)
    lightning.Trainer(
        accelerator="cpu",
        devices=int(os.environ.get("WORLD_SIZE", 1)),
        max_epochs=2,
        logger=False,
        enable_checkpointing=False,
    ).fit(Model("lightning"), loader)
    (out / f"seen-{os.environ.get('RANK')}.json").write_text(json.dumps(seen))


if __name__ == "__main__":
    main(relgrid.open(sys.argv[1]), Path(sys.argv[2]))
