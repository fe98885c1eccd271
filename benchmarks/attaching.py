"""An attached model's training step beside a plain one's, and one pair through a loaded run."""

import copy
import statistics

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import relgrid
from benchmarks.common import CACHE, CONCEPTNET, WORK, show, timed
from benchmarks.substitutions import sick

MINI = "sentence-transformers/all-MiniLM-L6-v2"
BATCH, STEPS, PAIRS = 32, 8, 200


def step_costs(bundle):
    """Return the median seconds of a step, with its batch's collation, for (plain, attached)."""
    tokenizer = AutoTokenizer.from_pretrained(MINI)
    plain = AutoModelForSequenceClassification.from_pretrained(MINI, num_labels=3).train()
    attached, collate = relgrid.attach(copy.deepcopy(plain), bundle), bundle.collator(tokenizer)

    def tokenize(examples):
        texts = [e.premise for e in examples], [e.hypothesis for e in examples]
        labels = torch.tensor([bundle.labels.index(e.label) for e in examples])
        return {**tokenizer(*texts, padding=True, return_tensors="pt"), "labels": labels}

    def stepper(model, make_batch):
        optimizer = torch.optim.AdamW(model.parameters(), 5e-5, fused=True)

        def step(examples):
            model(**make_batch(examples)).loss.backward()
            optimizer.step()
            optimizer.zero_grad()

        return step

    steps = stepper(plain, tokenize), stepper(attached, collate)
    batches = (bundle["train"][n * BATCH : (n + 1) * BATCH] for n in range(STEPS))
    seconds = [[timed(step, examples)[0] for step in steps] for examples in batches]
    return map(statistics.median, zip(*seconds, strict=True))


def main():
    pairs, out = sick("trial").sample(frac=1, random_state=0), WORK / "attaching"
    training = pairs[: BATCH * STEPS]
    relgrid.build({"train": training}, out / "bundle", conceptnet=CONCEPTNET, cache=CACHE)
    plain, attached = step_costs(relgrid.open(out / "bundle"))
    show(f"a step of {BATCH} SICK pairs, plain MiniLM", f"{plain * 1e3:,.0f} ms")
    show("with links attached", f"{attached / plain:.2f}x", "<= 1.25x")

    settings = {"model": "linked-transformer", "backbone": MINI, "epochs": 1, "overwrite": True}
    relgrid.train(out / "bundle", out / "run", cache=CACHE, **settings)
    answer = relgrid.load(out / "run", cache=CACHE)
    new = zip(pairs.premise[-PAIRS:], pairs.hypothesis[-PAIRS:], strict=True)
    seconds = sorted(timed(answer, [pair])[0] for pair in new)
    show("relgrid.load: one new pair, median", f"{seconds[PAIRS // 2] * 1e3:.1f} ms", "< 30 ms")
    show("relgrid.load: 95th percentile", f"{seconds[PAIRS * 95 // 100] * 1e3:.1f} ms")


if __name__ == "__main__":
    main()
