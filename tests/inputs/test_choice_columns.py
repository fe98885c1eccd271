import json

import pandas as pd
import pytest

from relgrid import RelgridError


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def right(split):
    return [row.hypothesis for row in split if row.label == "correct"]


def asked(*answers, choices=("a dog", "a stone", "a cat")):
    columns = {f"option{number}": text for number, text in enumerate(choices, 1)}
    return lines(*({"question": "Which?"} | columns | {"answer": a} for a in answers))


@pytest.mark.parametrize(
    ("record", "premise"),
    [
        (
            {"premise": "It fell.", "choice1": "x", "choice2": "y", "question": "cause",
             "label": 2},
            "It fell. What was the cause?",
        ),
        ({"goal": "Dry it.", "sol1": "x", "sol2": "y", "label": "sol2"}, "Dry it."),
        (
            {"context": "Kim ran.", "question": "Why?", "answerA": "x", "answerB": "y",
             "correct": "B"},
            "Kim ran. Why?",
        ),
        (
            {"startphrase": "It rains. She", "sent1": "It rains.", "sent2": "She", "ending0": "x",
             "ending1": "y", "label": 1},
            "It rains. She",
        ),
        ({"obs1": "First.", "obs2": "Last.", "hyp1": "x", "hyp2": "y", "label": 2}, "First. Last."),
        ({"context": "Hm.", "sentence": "It is _", "op1": "x", "op2": "y", "cop": 2}, "Hm. It is"),
        ({"ctx": "He sits and", "endings": ["x", "y"], "label": "y"}, "He sits and"),
        ({"article": "Hm.", "question": "So?", "options": ["x", "y"], "answer": "B"}, "Hm. So?"),
        ({"question": "So?", "A": "x", "B": "y", "C": "", "answer": "(b)"}, "So?"),
        ({"question": "So?", "choice1": "x", "choice2": "y", "choice3": None, "label": 2.0}, "So?"),
    ],
)  # fmt: skip
def test_choices_in_columns_of_their_own(build, write, record, premise):
    split = build(write("dev.jsonl", lines(record)))["dev"]
    assert [(row.premise, row.hypothesis, row.label) for row in split] == [
        (premise, "x", "incorrect"),
        (premise, "y", "correct"),
    ]


def test_a_choice_fills_the_blank(build, write):
    sentence = "The animal saw a dog and a stone, and the _ barked."
    record = {"qID": "q", "sentence": sentence, "option1": "stone", "option2": "dog", "answer": "2"}
    wrong, filled = build(write("dev.jsonl", lines(record)))["dev"]
    assert f"{filled.premise} {filled.hypothesis}" == sentence.replace("_", "dog")
    assert (filled.group, filled.label, filled.extra["sentence"]) == ("q", "correct", sentence)
    assert wrong.hypothesis == "stone barked."


def test_the_right_choice_among_distractors_has_no_fixed_place(build):
    rows = [
        {"question": "?", "distractor1": "b", "distractor2": "c", "correct_answer": a} for a in "ad"
    ]
    split = build(pd.DataFrame(rows))["data"]
    assert [row.extra["choice"] for row in split if row.label == "correct"] == ["A", "C"]
    assert right(split) == ["a", "d"]


@pytest.mark.parametrize(
    ("train", "settings", "chosen"),
    [([1, 0], {}, "a stone"), ([2, 3], {}, "a dog"), ([2], {"answers": "from-1"}, "a dog")],
)
def test_any_split_tells_how_answers_count(build, write, train, settings, chosen):
    files = [write("dev.jsonl", asked(1, -1)), write("train.jsonl", asked(*train))]
    dev = build(files, **settings)["dev"]
    assert right(dev) == [chosen] and [row.label for row in dev][3:] == [None] * 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (asked(1, 2), "row 1: .*choice B or A.*--answers from-0 or --answers from-1"),
        (asked(0, 3), "row 2: the answer '3' names none .* from-0"),
        (asked(2, choices=("2", "9")), "--answers from-1 or --answers text"),
    ],
)
def test_numbers_that_cannot_be_told_are_refused(build, write, text, message):
    with pytest.raises(RelgridError, match=message):
        build(write("dev.jsonl", text))


def test_a_number_may_be_a_choices_text(build, write):
    assert right(build(write("dev.jsonl", asked(1, 8, choices=(8, 4, 1))))["dev"]) == ["1", "8"]


def test_a_choice_keeps_what_it_carries(build, write):
    choices = [{"label": k, "text": k, "para": f"On {k}.", "note": 1} for k in "AB"]
    record = {"question": {"stem": "?", "choices": choices}, "answerKey": "A", "note": "own"}
    assert build(write("dev.jsonl", lines(record)))["dev"][1].extra == {
        "note": "own", "para": "On B.", "choice_note": 1, "choice": "B",
    }  # fmt: skip


def test_flags_name_the_choices(build, write):
    path = write("dev.csv", "ask,left,middle,pick\nWhich?,a dog,a cat,B\n")
    for premise, choices, label in (("ask", "left,middle", "pick"), (1, "2,3", 4)):
        named = {"premise_column": premise, "choice_columns": choices, "label_column": label}
        bundle = build(path, header="yes", **named)
        assert right(bundle["dev"]) == ["a cat"]


def test_copa_as_xml(build, write):
    item = '<item id="7" asks-for="effect" most-plausible-alternative="2"><p>It fell.</p>'
    path = write("copa-dev.xml", f"<copa>{item}<a1>It sang.</a1><a2>It broke.</a2></item></copa>")
    row = build(path.parent)["dev"][1]
    assert (row.group, row.premise, row.label) == ("7", "It fell. What was the effect?", "correct")


def test_a_folder_in_winograndes_layout(build, write, tmp_path, caplog):
    for name, answers in {"train_xs": [3], "train_xl": [3, 1], "dev": [2]}.items():
        write(f"set/{name}.jsonl", asked(*answers))
        write(f"set/{name}-labels.lst", "".join(f"{answer}\r\n" for answer in answers))
    write("set/test.jsonl", asked(None))
    found = {name: right(split) for name, split in build(tmp_path / "set").items()}
    assert found == {"train": ["a cat", "a dog"], "dev": ["a stone"], "test": []}
    assert "train_xs.jsonl" in caplog.text


def test_a_labels_file_is_no_data_and_a_change_in_it_counts(build, write, tmp_path):
    data = write("set/dev.jsonl", asked(None, None))
    labels = write("set/dev_labels.txt", "label\n0\n2\n\n")
    assert right(build(tmp_path / "set")["dev"]) == ["a dog", "a cat"]
    labels.write_text("B\nA\n")
    assert right(build([data, labels])["dev"]) == ["a stone", "a dog"]
    assert right(build(data, label_files=write("key.txt", "C\nC"))["dev"]) == ["a cat"] * 2


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("A", "has 1 lines.* 2 rows"),
        ("A\nB\nC", "has 3 lines.* 2 rows"),
        ("B\nB", "row 1: its label"),
    ],
)
def test_a_labels_file_that_does_not_fit_is_refused(build, write, labels, message):
    write("dev-labels.lst", labels)
    with pytest.raises(RelgridError, match=message):
        build(write("dev.jsonl", asked("A", None)))


def test_a_list_of_classes_beside_labelled_rows_is_left_alone(build, write):
    write("dev_labels.txt", "A\nB\nC\n")
    assert right(build(write("dev.jsonl", asked("B")))["dev"]) == ["a stone"]


def test_labels_may_go_by_id(build, write):
    write("dev_labels.csv", "id,label\nb,no\na,yes\n")
    split = build(write("dev.csv", "id,premise,hypothesis\na,p,h\nb,p,h\n"))["dev"]
    assert [row.label for row in split] == ["yes", "no"]


def test_copa_piqa_and_swag_as_distributed(build, data):
    folder = data / "layouts"
    for name, stem, first in (("copa.jsonl", "choice", 1), ("swag.csv", "ending", 0)):
        source = (
            pd.read_csv(folder / name) if first == 0 else pd.read_json(folder / name, lines=True)
        )
        (split,) = build(folder / name).values()
        assert right(split) == [row[f"{stem}{row.label + first}"] for _, row in source.iterrows()]
    source = pd.read_json(folder / "piqa-valid.jsonl", lines=True)
    answers = (folder / "piqa-valid-labels.lst").read_text().split()
    assert right(build(folder / "piqa-valid.jsonl")["valid"]) == [
        source[f"sol{int(answer) + 1}"][row] for row, answer in enumerate(answers)
    ]
