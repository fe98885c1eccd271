"""The spellings of a label, and the order in which a pretrained model's head has its labels."""

import json
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Any
from zlib import crc32

NLI = ("entailment", "neutral", "contradiction")
NLI_WORDS = {name: name for name in NLI}
NLI_WORDS |= dict.fromkeys(("entails", "entailed"), NLI[0])
NLI_WORDS |= dict.fromkeys(("contradicts", "contradictory"), NLI[2])
NUMBER = re.compile(r"[+-]?\d{1,18}(?:\.\d{0,18})?(?:e[+-]?\d\d?)?")


@lru_cache(maxsize=4096)
def label_key(label: str) -> str:
    """Return what all spellings of a label share: `1.0` is `1`, and `Not_Sure` is `not sure`."""
    folded = label.casefold().replace("−", "-")
    if NUMBER.fullmatch(number := re.sub(r",(?=\d\d?$)", ".", folded)):
        return f"{Decimal(number).normalize() + 0:f}"
    return NLI_WORDS.get(folded) or re.sub(r"(?<=\w)[\s_-]+(?=[^\W\d])", " ", folded)


def name_code(name: str) -> int:
    """Return the number that stands for a label's key or a relation's name in a batch."""
    return crc32(name.encode())


def head_order(labels: Sequence[str], tokenizer: Any) -> list[str]:
    """Return the labels as the head of the tokenizer's checkpoint numbers them, if it has them."""
    place = getattr(tokenizer, "name_or_path", "")
    named = _head_labels(place) if place and labels else []
    if not named or all(re.fullmatch(r"LABEL_\d+", name) for name in named):
        return list(labels)
    by_key, keys = {label_key(label): label for label in labels}, list(map(label_key, named))
    if sorted(keys) != sorted(by_key):
        warnings.warn(
            f"The head of {place} gives {', '.join(named)}, and the batches number "
            f"{', '.join(labels)}. To use that head, pass the collator labels=[...] in its order.",
            stacklevel=4,
        )
        return list(labels)
    if (ordered := [by_key[key] for key in keys]) != list(labels):
        warnings.warn(
            f"The batches number the labels as the head of {place} does: {', '.join(ordered)}. "
            "Read answers through collator.labels, or pass labels=bundle.labels for a new head.",
            stacklevel=4,
        )
    return ordered


def _head_labels(place: str) -> list[str]:
    """Return the names of a checkpoint's outputs, from its folder or the hub's local copy."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        path: Any = Path(place, "config.json")
        if not path.exists():
            from huggingface_hub import try_to_load_from_cache

            path = Path(try_to_load_from_cache(place, "config.json"))  # type: ignore[arg-type]
        names = json.loads(path.read_bytes())["id2label"]
        return [str(names[number]) for number in sorted(names, key=int)]
    return []
