import json

import pytest

from relgrid import RelgridError

TEXT = "An animal, my dog, sleeps."


@pytest.mark.parametrize(
    ("name", "content", "settings", "label"),
    [
        ("dev.csv", f'text,label\n"{TEXT}",pets\n', {}, "pets"),
        ("dev.tsv", f"sentence\tlabel\n{TEXT}\t1\n", {}, "1"),
        ("dev.tsv", f"gj04\t1\t\t{TEXT}\ngj04\t0\t*\tSleeps the dog a.\n", {}, "1"),
        ("dev.txt", f"{TEXT}\n", {}, None),
        ("dev.tsv", f"body\tnote\n{TEXT}\tIt is a note.\n", {"text_column": "body"}, None),
    ],
)
def test_a_text_is_linked_within_itself_once(build, write, name, content, settings, label):
    bundle = build(write(name, content), **settings)
    example = bundle["dev"][0]
    assert (example.premise, example.hypothesis, example.label) == (TEXT, TEXT, label)
    assert bundle.manifest["linker"]["single_text"]
    assert {(link.premise_text, link.hypothesis_text) for link in example.links} == {
        ("animal", "dog")
    }
    assert [link.forward for link in example.links if link.relation == "IsA"] == [False]


def test_tokens_keep_their_tags(build, write):
    record = {"tokens": ["Rex", "is", "a", "dog", "."], "labels": ["B-PER", "O", "O", "O", "O"]}
    (example,) = build(write("dev.jsonl", json.dumps(record)))["dev"]
    assert (example.premise, example.label, example.extra) == ("Rex is a dog .", None, record)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,summary\nA dog sleeps.,It is asleep.\n", "both 'text' and 'summary'"),
        ("a.jsonl", '{"text": "a", "hypothesis": "b"}\n{"text": "a"}', "row 2: it has one text"),
    ],
)
def test_half_of_a_pair_is_not_taken_for_a_single_text(build, write, name, content, message):
    with pytest.raises(RelgridError, match=message):
        build(write(name, content))


def test_notes_beside_pairs_are_no_single_texts(build, write, tmp_path):
    write("set/notes.csv", "text\nWe made these by hand.\n")
    write("set/data/pairs.csv", "premise,hypothesis\na,b\n")
    assert list(build(tmp_path / "set")) == ["pairs"]
