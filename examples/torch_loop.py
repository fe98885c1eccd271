"""A plain PyTorch loop at word level: python examples/torch_loop.py BUNDLE"""

import sys

import torch
from torch import nn
from torch.utils.data import DataLoader

import relgrid


class Model(nn.Module):
    """Each hypothesis word attends over the premise, and collects the vectors of its links."""

    def __init__(self, words, vector_size, labels, width=64):
        super().__init__()
        self.embed = nn.Embedding(words, width, padding_idx=0)
        self.knowledge = relgrid.LinkPooling(vector_size, width)
        self.classify = nn.Sequential(
            nn.Linear(3 * width, width), nn.ReLU(), nn.Linear(width, labels)
        )

    def forward(self, batch):
        p, h = self.embed(batch["premise_ids"]), self.embed(batch["hypothesis_ids"])
        scores = (h @ p.mT / p.shape[-1]).masked_fill(~batch["premise_mask"][:, None], -1e4)
        attention = scores.softmax(-1)
        words = torch.cat([h, attention @ p, self.knowledge(attention, batch, "hypothesis")], -1)
        mask = batch["hypothesis_mask"][..., None]
        return self.classify((words * mask).sum(1) / mask.sum(1).clamp(1))


def main(path):
    torch.manual_seed(0)
    bundle = relgrid.open(path)
    words = {
        word.lower() for e in bundle["train"] for word in e.premise_tokens + e.hypothesis_tokens
    }
    vocabulary = {word: number for number, word in enumerate(sorted(words), 2)}
    collate = bundle.collator(vocabulary=vocabulary)
    loader = DataLoader(bundle["train"], batch_size=32, shuffle=True, collate_fn=collate)
    model = Model(len(vocabulary) + 2, bundle.dimension, len(bundle.labels))
    optimizer = torch.optim.Adam(model.parameters(), 3e-3)
    for epoch in range(5):
        total = 0
        for batch in loader:
            loss = nn.functional.cross_entropy(model(batch), batch["labels"])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.item()
        print(f"epoch {epoch}: loss {total / len(loader):.4f}")
    dev = DataLoader(bundle["dev"], batch_size=32, collate_fn=collate)
    right = torch.cat([model(batch).argmax(1) == batch["labels"] for batch in dev])
    print(f"dev accuracy {right.float().mean():.3f}")


if __name__ == "__main__":
    main(sys.argv[1])
