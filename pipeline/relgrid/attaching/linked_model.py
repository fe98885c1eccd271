"""A Hugging Face model's class, with a `forward` that takes a collator's batch."""

from functools import cache
from typing import Any

from torch import Tensor

from relgrid.attaching import heads
from relgrid.attaching.hooks import adding
from relgrid.bundle.tensors import refuse_data_parallel
from relgrid.errors import RelgridError

ADAPTER = "links.score"
"""Its path in the model. PEFT trains and saves any module named "score", as part of the head."""


class LinkedModel:
    """Comes before the model's own class. A forward hook would not do, as PEFT may skip those."""

    accepts_loss_kwargs = False
    """Tells Trainer that the loss is a mean, which it must divide when it accumulates."""
    config: Any
    links: Any
    training: bool

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        labels: Tensor | None = None,
        **others: Any,
    ) -> Any:
        links = {name: others.pop(name) for name in list(others) if name.startswith("link_")}
        inputs = {"input_ids": input_ids, "attention_mask": attention_mask}
        inputs |= {"token_type_ids": token_type_ids, "labels": labels}
        inputs = {name: value for name, value in inputs.items() if value is not None}
        plain_forward = super().forward  # type: ignore[misc]
        if "link_index" not in links:
            return plain_forward(**inputs, **others)
        self._check(links)
        is_choice = heads.chooses(self)
        if is_choice or (labels is not None and labels.dim() == 1):
            inputs.pop("labels", None)
        tokens = others["inputs_embeds"][..., 0] if input_ids is None else input_ids
        if is_choice and tokens.dim() == 2:
            inputs = {name: value[:, None] for name, value in inputs.items() if value is not None}
        elif tokens.dim() == 3 and not is_choice:
            raise RelgridError(
                "This batch has whole questions. Load the model with AutoModelForMultipleChoice."
            )
        wanted = others.pop("return_dict", None)
        shape = tokens.shape[:-1].numel(), tokens.shape[-1]
        with adding(self.links.score(shape, links)):
            output = plain_forward(**inputs, **others, return_dict=True)
        if is_choice:
            output.logits = heads.choice_logits(output.logits, links)
        if labels is not None and "labels" not in inputs:
            if is_choice:
                loss = heads.choice_loss(output.logits, labels, links)
                output = type(output)(loss=loss, **output)
            elif heads.classifies(self):
                loss = heads.classification_loss(self, output.logits, labels, links)
                output = type(output)(loss=loss, **output)
        as_dict = self.config.return_dict if wanted is None else wanted
        return output if as_dict else output.to_tuple()

    def _check(self, links: dict[str, Tensor]) -> None:
        refuse_data_parallel(self)
        if "link_relation_codes" not in links:
            raise RelgridError("The model takes the batches of bundle.collator(tokenizer).")
        size = self.config.relgrid["vector_size"]
        if size and ("link_vectors" not in links or links["link_vectors"].shape[1] != size):
            raise RelgridError(
                f"The model reads link vectors of size {size}, and this batch has none such. "
                "Use the bundle's own encoder, or attach the model with vectors=False."
            )
        weights = list(self.links.parameters())
        if self.training and not any(w.requires_grad for w in weights) and not weights[0].any():
            raise RelgridError(
                "The links' weights are frozen at zero, so they would do nothing. With PEFT, pass "
                f"task_type='SEQ_CLS' or modules_to_save=['{ADAPTER}']. Otherwise call "
                "model.links.requires_grad_()."
            )

    def __reduce_ex__(self, _protocol: Any) -> tuple[Any, ...]:
        """Let it be copied and sent to a process, although its class has no module."""
        return _empty, (type(self).__bases__[1],), self.__dict__


@cache
def linked_class(plain: type) -> type:
    """Return the class under its own name, which `save_pretrained` writes as the architecture."""
    return type(plain.__name__, (LinkedModel, plain), {"__module__": plain.__module__})


def _empty(plain: type) -> Any:
    return object.__new__(linked_class(plain))
