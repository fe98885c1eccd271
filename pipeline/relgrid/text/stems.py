"""What the English spellings of one word share: across number, dialect and word class."""

import re

_IRREGULAR = {
    "feet": "foot", "teeth": "tooth", "mice": "mouse", "lice": "louse", "geese": "goose",
    "children": "child", "men": "man", "women": "woman", "people": "person", "testes": "testis",
    "irides": "iris", "irises": "iris", "pelves": "pelvis", "phalanges": "phalanx",
    "calves": "calf", "halves": "half", "leaves": "leaf", "knives": "knife", "wolves": "wolf",
    "foramina": "foramen", "indices": "index", "cortices": "cortex", "matrices": "matrix",
    "varices": "varix", "appendices": "appendix", "bacteria": "bacterium", "ganglia": "ganglion",
    "diverticula": "diverticulum", "septa": "septum", "atria": "atrium", "criteria": "criterion",
    "mitochondria": "mitochondrion", "phenomena": "phenomenon", "lenses": "lens", "gases": "gas",
    "grey": "gray", "odour": "odor", "naevi": "nevus", "news": "news", "lens": "lens",
}  # fmt: skip
_ENDINGS = {
    "ies": "y", "ie": "y", "sis": "s", "omata": "oma", "ae": "a", "i": "us", "oes": "o", "s": "",
}  # fmt: skip
_ENDING = re.compile(
    r"(?:(?<=..)ies?|(?<=....)sis|omata|(?<=...)(?:ae|oes)|(?<=..[lvcmhre])i|(?<=..[^sui])s)$"
)
_SILENT_E = re.compile(r"(?<=..[sxz]|.[cs]h)e$")
_AMERICAN = {
    "ae": "e", "oe": "e", "our": "or", "is": "iz", "ys": "yz", "tre": "ter", "bre": "ber",
    "sulph": "sulf", "ogue": "og", "fence": "fense", "mme": "m", "leuc": "leuk",
}  # fmt: skip
_BRITISH = re.compile(
    r"[ao]e(?=[a-z]{2}|a$)|(?<=...)our|(?<=...)[iy]s(?=e[dr]?$|ing$|ation|$)|[tb]re$|sulph|ogue$"
    r"|fence$|mme$|leuc"
)
_SUFFIX = re.compile(
    r"(?<=....)(?:ality|ally|ening|ened|ation|ated|ical|stic|sia|tic|ity|ism|ness|ment|ing|ion|ive|ous|ed"
    r"|al|ar|ic|ia|ly|um|us|[aeys])$"
)
_ALTERNATING = re.compile(r"(?<=...)u(?=l$)|(?<=..[ae]n)[ct]$")
"""What tells muscul-ar from muscl-e, and absent from absenc-e."""


def base_form(word: str) -> str:
    """Return a key that a lower-case noun shares with its plural and its British spelling."""
    if word in _IRREGULAR:
        word = _IRREGULAR[word]
    else:
        word = _ENDING.sub(lambda ending: _ENDINGS[ending[0]], word)
    if len(word) > 4:
        word = _BRITISH.sub(lambda letters: _AMERICAN[letters[0]], word)
    return _SILENT_E.sub("", word)


def stem(base: str) -> str:
    """Return a key that a base form shares with its derivatives: hypoplasia with hypoplastic."""
    return _ALTERNATING.sub("", _SUFFIX.sub("", _SUFFIX.sub("", base)))
