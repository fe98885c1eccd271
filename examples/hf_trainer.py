"""Knowledge in a transformer, with Hugging Face's Trainer: python examples/hf_trainer.py BUNDLE OUT

A third argument names another backbone. For several GPUs, start it with torchrun.
"""

import sys

from torch import nn
from transformers import AutoModel, AutoTokenizer, Trainer, TrainingArguments, set_seed

import relgrid

BACKBONE = "sentence-transformers/all-MiniLM-L6-v2"


class Model(nn.Module):
    """The last layer's own attention weighs the links."""

    def __init__(self, backbone, vector_size, labels):
        super().__init__()
        self.backbone = AutoModel.from_pretrained(backbone, attn_implementation="eager")
        width = self.backbone.config.hidden_size
        self.knowledge = relgrid.LinkPooling(vector_size, width)
        self.classify = nn.Linear(width, labels)

    def forward(self, input_ids, attention_mask, labels, token_type_ids=None, **links):
        types = {} if token_type_ids is None else {"token_type_ids": token_type_ids}
        output = self.backbone(input_ids, attention_mask, **types, output_attentions=True)
        states = output.last_hidden_state + self.knowledge(output.attentions[-1], links, "both")
        mask = attention_mask[..., None]
        logits = self.classify((states * mask).sum(1) / mask.sum(1))
        return {"loss": nn.functional.cross_entropy(logits, labels), "logits": logits}


def main(path, out, backbone=BACKBONE, epochs=2, learning_rate=5e-5):
    set_seed(0)
    bundle = relgrid.open(path)
    tokenizer = AutoTokenizer.from_pretrained(backbone)
    trainer = Trainer(
        Model(backbone, bundle.dimension, len(bundle.labels)),
        TrainingArguments(
            out,
            num_train_epochs=epochs,
            learning_rate=learning_rate,
            report_to="none",
            save_strategy="no",
        ),
        data_collator=bundle.collator(tokenizer, max_length=256, labels=bundle.labels),
        train_dataset=bundle["train"],
        compute_metrics=lambda p: {"accuracy": (p.predictions.argmax(1) == p.label_ids).mean()},
    )
    trainer.train()
    print(f"dev accuracy {trainer.evaluate(bundle['dev'])['eval_accuracy']:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
