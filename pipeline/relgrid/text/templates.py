"""Filling a relation's template."""

import re
from collections.abc import Callable
from functools import cache

Wording = Callable[[str, str], str]


@cache
def wording(template: str, phrase_only: bool = False) -> Wording:
    """Return a function of head and tail.

    Braces in the terms or elsewhere in the template stay text.
    """
    before, first, between, _, after = re.split(r"({head}|{tail})", template)
    if phrase_only:
        phrase = " ".join(f"{before} {between} {after}".split())
        return lambda head, tail: phrase
    if first == "{head}":
        return lambda head, tail: f"{before}{head}{between}{tail}{after}"
    return lambda head, tail: f"{before}{tail}{between}{head}{after}"
