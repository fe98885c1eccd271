"""Tiny backbones with random weights, and a task that only its links can solve."""

import random
import string
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import relgrid

NLI = ["entailment", "neutral", "contradiction"]
_SHAPE = {
    "hidden_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 32,
    "max_position_embeddings": 66,
}


def tiny_backbone(folder, kind="bert", labels=None, auto="AutoModel", **shape):
    """It reads letters. With `labels` it has a head, whose outputs differ from pair to pair."""
    import torch
    import transformers
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

    letters = [*string.ascii_lowercase, *string.digits, ".", ";"]
    words = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "a", "is", "there", "we", "saw", "the"]
    words = list(dict.fromkeys(words + letters + [f"##{letter}" for letter in letters]))
    masks = {"mask_token": "[MASK]"} if auto == "AutoModelForMaskedLM" else {}
    words += masks.values()
    backend = Tokenizer(models.WordPiece({w: n for n, w in enumerate(words)}, unk_token="[UNK]"))
    backend.normalizer = normalizers.Lowercase()
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    backend.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="[PAD]", unk_token="[UNK]", **masks
    ).save_pretrained(folder)
    shape = _SHAPE | shape | ({"hidden_dim": 32} if kind == "distilbert" else {})
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(words), pad_token_id=1, **shape)
    torch.manual_seed(0)
    if labels:
        config.id2label, config.initializer_range = dict(enumerate(labels)), 1.0
        auto = "AutoModelForSequenceClassification"
    getattr(transformers, auto).from_config(config).save_pretrained(folder)
    return str(folder)


def relation_task(**sizes):
    """({split: pairs}, triples). No word occurs twice, and two labels differ only in direction."""
    chance, used = random.Random(0), set()

    def word():
        while (made := "".join(chance.choices("bdfgkmnprtvz", k=5))) in used:
            pass
        used.add(made)
        return made

    splits, triples = {}, []
    for split, size in sizes.items():
        rows = []
        for number in range(size):
            a, b, other = word(), word(), word()
            label = NLI[number % 3]
            triples.append([(a, "IsA", b), (b, "IsA", a), (a, "Antonym", b)][number % 3])
            first, second = chance.sample([a, other], 2)
            rows.append((f"We saw a {first} and a {second}.", f"There is a {b}.", label))
        splits[split] = pd.DataFrame(rows, columns=["premise", "hypothesis", "label"])
    return splits, pd.DataFrame(triples, columns=["head", "relation", "tail"])


@pytest.fixture(scope="session")
def task(tmp_path_factory, cache):
    """A small bundle without vectors, what it was built from, and a backbone."""
    workshop = tmp_path_factory.mktemp("training")
    splits, triples = relation_task(train=24, dev=12, test=12)
    sources = {"triples": triples, "conceptnet": "none", "wordnet": "none", "encoder": "none"}
    relgrid.build(splits, workshop / "bundle", **sources)
    return SimpleNamespace(
        bundle=workshop / "bundle",
        splits=splits,
        sources=sources,
        backbone=tiny_backbone(workshop / "tiny"),
    )


@pytest.fixture
def train(task, tmp_path):
    quick = {"backbone": task.backbone, "epochs": 1, "lstm_size": 4, "precision": "float32"}
    quick["model"] = "trans-kblstm"

    def train(bundle=task.bundle, out=tmp_path / "run", **settings):
        return relgrid.train(bundle, out, **quick | settings)

    return train


@pytest.fixture
def stop_at(monkeypatch):
    """Raise at that step, once. Returns the steps that were taken."""
    from relgrid.training.run.loop import Loop

    update, steps, stops = Loop._update, [], {}

    def counted(self, pairs, batch, step):
        if step in stops:
            raise stops.pop(step)
        steps.append(step)
        return update(self, pairs, batch, step)

    def stop_at(step, error=KeyboardInterrupt):
        stops[step] = error
        return steps

    monkeypatch.setattr(Loop, "_update", counted)
    return stop_at


def shares(predictions):
    """[pairs, labels] from a run's folder or from a frame."""
    if isinstance(predictions, Path):
        predictions = pd.read_parquet(predictions / "predictions.parquet")
    return pd.DataFrame(list(predictions.probabilities)).to_numpy()
