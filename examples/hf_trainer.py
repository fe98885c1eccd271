"""Links inside a transformer, with Hugging Face's Trainer: python examples/hf_trainer.py BUNDLE OUT

A third argument names another backbone. For several GPUs, start it with torchrun.
"""

import sys

from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    Trainer,
    TrainingArguments,
    set_seed,
)

import relgrid

BACKBONE = "sentence-transformers/all-MiniLM-L6-v2"


def main(path, out, backbone=BACKBONE, epochs=3):
    set_seed(0)
    bundle = relgrid.open(path)
    tokenizer = AutoTokenizer.from_pretrained(backbone)
    model = relgrid.attach(AutoModelForSequenceClassification.from_pretrained(backbone), bundle)
    trainer = Trainer(
        model,
        TrainingArguments(out, num_train_epochs=epochs, save_strategy="no"),
        data_collator=bundle.collator(tokenizer, max_length=256),
        train_dataset=bundle["train"],
        processing_class=tokenizer,
        compute_metrics=lambda p: {"accuracy": (p.predictions.argmax(1) == p.label_ids).mean()},
    )
    trainer.train()
    trainer.save_model()
    print(f"dev accuracy {trainer.evaluate(bundle['dev'])['eval_accuracy']:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
