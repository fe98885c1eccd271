import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relgrid import RelgridError
from relgrid.inputs.questions import read_choices

STEM, TEXTS = "Which is an animal?", ["a dog", "vitamin (D)", "ice cream"]
LISTED = [{"label": key, "text": text} for key, text in zip("ABC", TEXTS, strict=True)]
NUMBERED = [choice | {"label": str(n)} for n, choice in enumerate(LISTED, 1)]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    "record",
    [
        {"question": {"question_concept": "x", "choices": LISTED, "stem": STEM}, "answerKey": "A"},
        {"question": {"stem": STEM, "choices": NUMBERED}, "answerKey": "1"},
        {"question_stem": STEM, "choices": {"text": TEXTS, "label": list("ABC")}, "answerKey": "a"},
        {
            "context": "Which is",
            "question": {"stem": "an animal?", "choices": LISTED},
            "label": "A",
        },
        {"question": STEM, "options": TEXTS, "answer": "a dog"},
        {"context": "Which is", "question": "an animal?", "choices": TEXTS, "label": "A"},
        {
            "Question Stem": STEM,
            "Choices": "(A) a dog (B) vitamin (D) (C) ice cream",
            "Answer": "A",
        },
    ],
)
def test_a_question_gives_a_linked_row_for_each_choice(build, write, record):
    rows = build(write("dev.jsonl", lines(record | {"id": "q"})))["dev"]
    assert [(row.group, row.premise, row.hypothesis) for row in rows] == [
        ("q", STEM, text) for text in TEXTS
    ]
    assert [row.label for row in rows] == ["correct", "incorrect", "incorrect"]
    assert [bool(row.links) for row in rows] == [True, False, False]


def test_a_frame_of_questions(build):
    frame = pd.DataFrame([{"question": STEM, "choices": TEXTS, "answer": 2}])
    with pytest.raises(RelgridError, match=r"row 1: the answer '2'.*--label-names A,B,C"):
        build(frame)
    assert build(frame, label_names="A,B,C")["data"][2].label == "correct"


def test_an_answer_that_is_a_letter_and_another_choices_text():
    with pytest.raises(ValueError, match="may mean choice A or C"):
        read_choices(["C", "Ca", "Co"]).right("C", is_key=False)
    assert read_choices("(A) C (B) Ca (C) Co").right("C", is_key=False) == "C"


def test_questions_stay_whole_and_apart(build, write, monkeypatch):
    monkeypatch.setattr("relgrid.inputs.shards.SHARD_PAIRS", 4)
    records = [{"id": "q", "question": STEM, "choices": TEXTS[:n]} for n in (3, 2, 3, 3)]
    split = build(write("test.jsonl", lines(*records)))["test"]
    assert split.group_starts().tolist() == [0, 3, 5, 8] and split.starts == [0, 5, 11]
    assert len({row.id for row in split}) == 11 and {row.label for row in split} == {None}


@pytest.mark.parametrize(
    "choices",
    [["one"], "a dog or a cat", [LISTED[0], LISTED[0]], [{}, {}], {"label": 1, "text": TEXTS}],
)
def test_choices_that_cannot_be_told_apart_name_their_row(build, write, choices):
    with pytest.raises(RelgridError, match=r"dev.jsonl, row 1: .*choices"):
        build(write("dev.jsonl", lines({"question": STEM, "choices": choices})))


@given(st.lists(st.text("ab 1.,)", min_size=1).map(str.strip).filter(bool), min_size=2, max_size=9))
def test_inline_choices_round_trip(texts):
    choices = dict(zip("ABCDEFGHI", texts, strict=False))
    assert (
        read_choices(" ".join(f"({key}) {text}" for key, text in choices.items())).texts == choices
    )


def test_arc_as_distributed(build, data):
    bundle = build(data / "arc")
    counts = {name: len(split.group_starts()) for name, split in bundle.items()}
    assert counts == {"train": 2_251, "dev": 570, "test": 2_376}
    frame = bundle["test"].to_pandas()
    assert set(frame.groupby("group").size()) == {3, 4, 5}
    assert (frame.label == "correct").groupby(frame.group).sum().eq(1).all()
