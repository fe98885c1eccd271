"""Examples into a batch of padded inputs and sparse links."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import torch

from relgrid.arrays import Array, offsets_of, stack
from relgrid.bundle.example import Example, cells_of
from relgrid.bundle.labels import head_order, label_key, name_code
from relgrid.bundle.memory import MemoryStore
from relgrid.bundle.schema import CORRECT
from relgrid.bundle.store import Store
from relgrid.bundle.subwords import SIDES, Subwords
from relgrid.bundle.tables import BatchLinks

NO_LABEL = -100
"""What torch's losses ignore."""
UNKNOWN = 1
_FIELDS = ("p_start", "p_end", "h_start", "h_end", "forward", "score", "relation", "vector")


class Collator:
    """Makes a dict of tensors, for B examples, L subwords, P and H words, and N linked cells.

    With a tokenizer: input_ids, attention_mask, token_type_ids where it has them   [B, L]
    At word level:    premise_mask [B, P], hypothesis_mask [B, H]
        with a vocabulary: premise_ids, hypothesis_ids (0 pads, 1 is unknown)
        with a tokenizer:  premise_spans [B, P, 2], hypothesis_spans: each word's subwords
    labels              [B]     positions in `collator.labels`, or -100; absent if there are none.
                                For a regression, the numbers as float32, or NaN
    link_index          [N, 3]  example, premise position, hypothesis position
    link_forward, link_score, link_relation   [N]
    link_vectors        [V, D]  each distinct vector of the batch once
    link_vector_index   [N]     each cell's row in link_vectors
    link_number         [N]     with `numbers`: the link's place among the examples' links, joined
    At subword level, for `relgrid.attach`:
    link_words          [B, L]  a hash of each subword's word, negated in the hypothesis
    link_relation_codes, link_label_codes     hashes of the names, in this batch's numbering

    Given Q questions, each a list of at most C choices, the inputs are [Q, C, L], `labels` has the
    right choices' places, and `link_choices` [Q, C] tells real choices from padding. B is Q x C.

    A link covers every pair of its positions, and a cell appears once for each of its links.
    `labels` is their order. Without it: that of the head of the tokenizer's checkpoint, if it has
    these labels, and else the bundle's.
    `max_length` counts the subwords of the joint input or, without a tokenizer, each side's words.
    """

    def __init__(
        self,
        store: Store,
        tokenizer: Any = None,
        *,
        level: Literal["word", "subword"] | None = None,
        max_length: int | None = None,
        vocabulary: Mapping[str, int] | None = None,
        vectors: bool = True,
        numbers: bool = False,
        labels: Sequence[str] | None = None,
    ) -> None:
        self.level = level or ("word" if tokenizer is None else "subword")
        if self.level not in ("word", "subword" if tokenizer is not None else "word"):
            raise ValueError(f"level is {level!r}. It is 'word' or, with a tokenizer, 'subword'.")
        self.store, self.max_length, self.vocabulary = store, max_length, vocabulary
        self.subwords = (
            None if tokenizer is None else Subwords(tokenizer, max_length, store.single_text)
        )
        own = store.manifest["labels"]
        self.labels = head_order(own, tokenizer) if labels is None else list(labels)
        numbers_by_key = {label_key(label): n for n, label in enumerate(self.labels)}
        if lacking := [label for label in own if label_key(label) not in numbers_by_key]:
            raise ValueError(f"labels is {self.labels}, and lacks the bundle's {lacking[0]!r}.")
        self.label_numbers = {label: numbers_by_key[label_key(label)] for label in own}
        self.is_regression = store.manifest.get("label_type") == "real"
        self.codes = {
            "link_relation_codes": [name_code(row["name"]) for row in store.manifest["relations"]],
            "link_label_codes": [name_code(label_key(label)) for label in self.labels],
        }
        self.with_numbers = numbers
        self.with_vectors = vectors and bool(store.manifest["encoder"])
        if self.with_vectors:
            _ = store.vectors  # Loaded here, forked workers share one copy.

    def __call__(self, items: Sequence[Any]) -> dict[str, torch.Tensor]:
        """Return the batch of some examples, or of questions that are lists of examples."""
        batch = self._pairs(items) if isinstance(items[0], Example) else self._questions(items)
        return {name: torch.from_numpy(values) for name, values in batch.items()}

    def _questions(self, questions: Sequence[Sequence[Example]]) -> dict[str, Array]:
        if self.level != "subword":
            raise ValueError("Whole questions need a tokenizer. At word level, pass the examples.")
        sizes = np.array(list(map(len, questions)))
        width = sizes.max()
        batch = self._pairs([of[place % len(of)] for of in questions for place in range(width)])
        for name in batch.keys() & {"input_ids", "attention_mask", "token_type_ids"}:
            batch[name] = batch[name].reshape(len(questions), width, -1)
        batch["link_choices"] = np.arange(width) < sizes[:, None]
        if "labels" in batch:
            labels = [[example.label for example in choices] for choices in questions]
            right = [of.index(CORRECT) if CORRECT in of else NO_LABEL for of in labels]
            batch["labels"] = np.array(right)
        return batch

    def _pairs(self, examples: Sequence[Example]) -> dict[str, Array]:
        stores = list(dict.fromkeys(example.store for example in examples))
        for store in stores:
            if isinstance(store, MemoryStore):
                store.require_like(self.store.manifest, self.with_vectors)
            elif store.key != self.store.key:
                raise ValueError("These examples come from another bundle than this collator.")
        if self.subwords:
            batch, spans = self.subwords.encode(examples)
        else:
            batch, spans = (
                {},
                [[self._own_spans(example, side) for example in examples] for side in SIDES],
            )
        links = self._links(examples)
        if self.with_numbers:
            links["number"] = np.arange(links.size)
        for side, of_side in zip(SIDES, spans, strict=True):
            start, end = f"{side[0]}_start", f"{side[0]}_end"
            words, offsets = np.concatenate(of_side), offsets_of(np.array(list(map(len, of_side))))
            first, last = (
                words[offsets[links.example] + at] for at in (links[start], links[end] - 1)
            )
            if self.level == "subword":
                links[start], links[end] = first[:, 0], last[:, 1]
            else:
                batch |= self._word_inputs(examples, side, words, offsets)
            links = links.where((first[:, 0] >= 0) & (last[:, 0] >= 0))
        if self.level == "subword":
            batch |= {name: np.array(codes, np.int64) for name, codes in self.codes.items()}
        else:
            batch.pop("link_words", None)
        if self.is_regression:
            batch["labels"] = np.array([e.label or "nan" for e in examples], np.float32)
        elif self.label_numbers:
            batch["labels"] = np.array(
                [self.label_numbers.get(example.label or "", NO_LABEL) for example in examples]
            )

        link, p, h = cells_of(links)
        batch["link_index"] = np.stack([links.example[link], p, h], 1)
        batch["link_forward"], batch["link_score"] = links.forward[link], links.score[link]
        batch["link_relation"] = links.relation[link].astype(np.int64)
        if self.with_numbers:
            batch["link_number"] = links.number[link]
        if self.with_vectors:
            owners = np.array([stores.index(example.store) for example in examples])
            batch["link_vectors"], index = _vectors(stores, owners[links.example], links.vector)
            batch["link_vector_index"] = index[link]
        return batch

    def _links(self, examples: Sequence[Example]) -> BatchLinks:
        fields = _FIELDS if self.with_vectors else _FIELDS[:-1]
        rows = [
            (example.part.links, example.part.rows("links", example.row)) for example in examples
        ]
        links = stack(
            [BatchLinks({name: part[name][span] for name in fields}) for part, span in rows]
        )
        return links.plus(
            example=np.arange(len(rows)).repeat([span.stop - span.start for _, span in rows])
        )

    def _own_spans(self, example: Example, side: str) -> Array:
        rows = example.part.rows(f"{side}_tokens", example.row)
        spans = np.zeros((rows.stop - rows.start, 2), np.int32)
        if self.max_length:
            spans[self.max_length :] = -1
        return spans

    def _word_inputs(
        self, examples: Sequence[Example], side: str, words: Array, offsets: Array
    ) -> dict[str, Array]:
        kept = (words[:, 0] >= 0).nonzero()[0]
        example = offsets.searchsorted(kept, "right") - 1
        position = kept - offsets[example]
        shape = len(examples), max(1, position.max(initial=0) + 1)

        def padded(values: Array) -> Array:
            result = np.zeros(shape + values.shape[1:], values.dtype)
            result[example, position] = values[kept]
            return result

        inputs = {f"{side}_mask": padded(np.ones(len(words), bool))}
        if self.subwords:
            inputs[f"{side}_spans"] = padded(words.astype(np.int64))
        if (known := self.vocabulary) is not None:
            tokens = (token for example in examples for token in getattr(example, f"{side}_tokens"))
            ids = [known.get(token, known.get(token.lower(), UNKNOWN)) for token in tokens]
            inputs[f"{side}_ids"] = padded(np.array(ids, np.int64))
        return inputs


def _vectors(stores: Sequence[Store], owner: Array, row: Array) -> tuple[Array, Array]:
    """Return the distinct vectors at these rows of these stores, and each one's place there."""
    keys, index = np.unique(owner << 32 | row, return_inverse=True)
    parts = [
        store.vectors.take(keys[keys >> 32 == number] - (number << 32), 0)
        for number, store in enumerate(stores)
    ]
    return np.concatenate(parts, dtype=np.float32), index
