"""The kinds of data set, each as the names that its columns may have. The best name is first."""

from collections.abc import Mapping
from dataclasses import dataclass, field

Names = tuple[str, ...]


@dataclass(frozen=True)
class Kind:
    required: Mapping[str, Names]
    """By role."""
    optional: Mapping[str, Names] = field(default_factory=dict)
    """Roles besides those in `COMMON`, or other names for them."""
    series: Names = ()
    """What stands before the 0, 1, 2... or A, B, C... of columns that each hold one choice."""


TABLES = ("table_id", "table", "table_file")
GOLD = ("gold", "true_label", "ground_truth")
LISTED_CHOICES = ("choices", "options", "endings")
LABELS = (
    "gold_label", "label", "entailment_judgment", "entailment_label", "is_duplicate", "Quality",
    "answer_key", *GOLD,
)  # fmt: skip
SCORES = (
    "score", "similarity_score", "similarity", "relatedness_score", "relatedness", "gold_score",
    "rating",
)  # fmt: skip
"""Labels that are measured and not chosen."""
COMMON = {
    "label": (*LABELS, "labels", "entailment", "class", *SCORES),
    "id": ("id", "pair_id", "uid", "guid", "idx", "index"),
    "annotator_labels": ("annotator_labels",),
    "language": ("language", "lang"),
    "gold_fact": ("gold_fact", "fact1"),
}

_STEMS = ("question_stem", "stem", "question")
_FIRST = ("premise", "sentence1", "sentence_A", "text_a", "text1", "question1", "#1 String")
_SECOND = ("hypothesis", "sentence2", "sentence_B", "text_b", "text2", "question2", "#2 String")
_PREMISES = (*_FIRST, *TABLES, "context", *_STEMS, "first")
_PASSAGES = ("passage", "article", "paragraph", "story")
_QUESTIONS = (*_STEMS, "goal", "query", "prompt")
_CONTEXTS = (
    *_FIRST, *TABLES, "context", *_PASSAGES, "ctx", "startphrase", "sent1", "obs1", "observation_1",
    "InputSentence1", "p", *_QUESTIONS, "first",
)  # fmt: skip
_BLANKS = ("sentence", "cloze", "masked_sentence", "text")
_SERIES = (
    "choice", "option", "answer", "ending", "sol", "solution", "alternative", "candidate", "hyp",
    "hypothesis", "ans", "opt", "op", "RandomFifthSentenceQuiz", "sentence_quiz", "a", "",
)  # fmt: skip
_ANSWERS = (
    *LABELS, "answer", "correct", "correct_answer", "correct_option", "correct_choice",
    "answer_idx", "answer_index", "cop", "AnswerRightEnding", "most-plausible-alternative",
    "target",
)  # fmt: skip
_OF_QUESTIONS = {
    "premise 2": ("obs2", "observation_2", "InputSentence2"),
    "premise 3": ("InputSentence3",),
    "premise 4": ("InputSentence4",),
    "question": (*_QUESTIONS, "asks-for"),
    "label": _ANSWERS,
    "id": (*COMMON["id"], "qID"),
}
_CLASSES = (*LABELS, "labels", "class", "target", "sentiment", "category", "coarse_label", *SCORES)
_OWN_PAIRS = (
    (("sent1", "s1"), ("sent2", "s2")),
    (("t", "text"), ("h", "hypothesis")),
    (("evidence",), ("claim",)),
    (("qtext", "question", "query"), ("atext", "answer", "document")),
)

PAIR = Kind({"premise": _PREMISES, "hypothesis": _SECOND})
KINDS = (
    PAIR,
    # Questions: with a context or without, or as a sentence with a blank.
    Kind({"context": ("context", *_PASSAGES), "blank": _BLANKS}, _OF_QUESTIONS, _SERIES),
    Kind({"premise": _CONTEXTS, "choices": LISTED_CHOICES}, _OF_QUESTIONS),
    Kind({"premise": _CONTEXTS}, _OF_QUESTIONS, _SERIES),
    Kind({"blank": _BLANKS, "choices": LISTED_CHOICES}, _OF_QUESTIONS),
    Kind({"blank": _BLANKS}, _OF_QUESTIONS, _SERIES),
    Kind(
        {"premise": _CONTEXTS, "right choice": ("correct_answer",)},
        _OF_QUESTIONS | {"label": ()},
        ("distractor", "incorrect_answer", "wrong_answer"),
    ),
    # Pairs with less usual names.
    Kind({"premise": ("first",), "hypothesis": ("second",)}, {"label": (*LABELS, "marker")}),
    Kind({"premise": _PREMISES, "hypothesis": ("sentence", "second")}),
    Kind({"premise": _PASSAGES, "hypothesis": _QUESTIONS}, {"label": (*LABELS, "answer", *SCORES)}),
    *(Kind({"premise": first, "hypothesis": second}) for first, second in _OWN_PAIRS),
    # Single texts.
    Kind(
        {"text": ("text", "sentence", "review", "tweet", "content", "utterance", "question")},
        {"label": _CLASSES},
    ),
    Kind({"text": ("tokens", "words")}, {"label": _CLASSES}),
)
PREMISE_PARTS = ("premise 2", "premise 3", "premise 4", "question")
"""The roles that follow a question's premise, in order."""
QUESTION_WORDINGS = {"cause": "What was the cause?", "effect": "What was the effect?"}
"""For a column that only names what is asked."""
