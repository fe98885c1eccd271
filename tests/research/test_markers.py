import gzip
import textwrap
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import relgrid
from relgrid import RelgridError
from relgrid.inputs.formats import prose
from relgrid.research.markers.pairs import find_pairs

JOINED = {
    "Because it was raining, we stayed in.": ("we stayed in", "because", "it was raining"),
    "Because it rained we stayed in.": ("we stayed in", "because", "it rained"),
    "We stayed in. Because it was raining.": ("We stayed in", "because", "it was raining"),
    "The match ended because the pitch flooded.": (
        "The match ended", "because", "the pitch flooded",
    ),
    "Mr. Gray was tired. But he kept walking.": ("Mr. Gray was tired", "but", "he kept walking"),
    "Tom left early but Mary stayed.": ("Tom left early", "but", "Mary stayed"),
    "he was tired . but he went on .": ("he was tired", "but", "he went on"),
    "If it rains, then take an umbrella.": ("take an umbrella", "if", "it rains"),
    "He knew that if it rained, she would stay.": ("she would stay", "if", "it rained"),
    "She sang, and he left when the bell rang.": ("he left", "when", "the bell rang"),
    "The road was shut, so traffic stopped.": ("The road was shut", "so", "traffic stopped"),
    "Although prices rose, sales stayed flat.": ("sales stayed flat", "although", "prices rose"),
    "Wash your hands before you eat.": ("Wash your hands", "before", "you eat"),
    "It was late. Still, we went out.": ("It was late", "still", "we went out"),
    "“I’m tired; but I won’t stop,” she said.": ("I’m tired", "but", "I won’t stop"),
    "In 2020, when it began, schools closed.": ("schools closed", "when", "it began"),
    "We sat when he left the cafe\u0301.": ("We sat", "when", "he left the cafe\u0301"),
    "If it fails, let us know.": ("let us know", "if", "it fails"),
    "He was ill, but he still worked.": ("He was ill", "but", "he still worked"),
    "The Storm We left when it rained.": ("We left", "when", "it rained"),
    "It cost $3.50, so I paid 10%.": ("It cost $3.50", "so", "I paid 10%"),
}  # fmt: skip
NOT_JOINED = [
    "He saw nobody but the cook.",
    "He said that nobody but the cook knew it.",
    "He was so tired that he fell asleep.",
    "It was a fair, so many people came.",
    "He lay still, and we slept.",
    "It is said. Still waters run deep.",
    "He still lives here.",
    "We stayed because of the rain.",
    "Before the war, he was a teacher.",
    "I have seen it before, I think.",
    "She looked as if she knew.",
    "He stood before the judge and the jury watched.",
    "She asked her mother when dinner was ready.",
    "We must find out if he is coming.",
    "That was the year when we met.",
    'He said "I will come if you ask me" and left.',
    "He asked if we were ready.",
    "It was late.\n\nBut we went on.",
    "But we went on.",
]


def pairs_in(path):
    return list(find_pairs(prose.read_sentences(path)))


@pytest.mark.parametrize("text", JOINED, ids=range(len(JOINED)))
def test_a_marker_joins_two_clauses(write, text):
    assert pairs_in(write("a.txt", text)) == [JOINED[text]]


@pytest.mark.parametrize("text", NOT_JOINED, ids=range(len(NOT_JOINED)))
def test_other_uses_are_rejected(write, text):
    assert pairs_in(write("a.txt", text)) == []


@given(
    st.lists(st.sampled_from(list(JOINED)), min_size=1, max_size=6),
    st.integers(12, 90),
    st.sampled_from(["\n", "\r\n", "\r", " \n"]),
    st.integers(1, 70),
)
def test_wrapping_and_block_size_change_nothing(write, monkeypatch, texts, width, newline, block):
    monkeypatch.setattr(prose, "BLOCK", block)
    wrapped = (2 * newline).join(newline.join(textwrap.wrap(text, width)) for text in texts)
    path = write("a.txt.gz", gzip.compress(wrapped.encode("utf-8-sig")))
    assert pairs_in(path) == [JOINED[text] for text in texts]


CLAUSES = st.sampled_from(["we ate", "she came", "he ran home", "they saw the dog"])
NOISE = st.lists(
    st.sampled_from(["but", "if", "so", "still", *',.;"(', "--", "he", "ran", "and"]), max_size=8
)


@given(NOISE, CLAUSES, st.sampled_from(["but", "because", "when", "although"]), CLAUSES, NOISE)
def test_any_run_of_words_gives_clauses_from_the_text(write, before, first, marker, second, after):
    text = "\n\n".join(map(" ".join, [before, [first, marker, f"{second}."], after]))
    pairs = pairs_in(write("a.txt", text))
    assert (first, marker, second) in pairs
    assert all(part in text for pair in pairs for part in pair)


def test_an_endless_sentence_is_passed_over(write, monkeypatch, caplog):
    monkeypatch.setattr(prose, "BLOCK", 10_000)
    path = write("a.txt", "he ran but " * 10_000 + "he fell. We ate when she came.")
    assert pairs_in(path) == [("We ate", "when", "she came")]
    assert "passed over 1 stretch" in caplog.text


def test_the_command_counts_and_spares_other_files(command, write, tmp_path):
    text, out = write("texts/a.txt", "\n\n".join(JOINED)), tmp_path / "pairs.parquet"
    for _ in range(2):
        printed = command("markers", "mine", text.parent, "--out", out)
    found = pd.read_parquet(out)
    assert list(found) == ["first", "marker", "second"]
    assert list(found.itertuples(index=False)) == list(JOINED.values())
    assert ["because", "4"] in [line.split() for line in printed.splitlines()]
    for bad in ("café".encode("latin-1"), "He ran".encode("utf-16-le")):
        with pytest.raises(RelgridError, match=r"b\.txt is not UTF-8"):
            relgrid.mine_markers([text, write("b.txt", bad)], out)
    assert len(pd.read_parquet(out)) == len(JOINED)
    found[["first"]].to_parquet(out)
    with pytest.raises(RelgridError, match="did not write it"):
        relgrid.mine_markers(text, out)


@pytest.mark.slow
def test_the_marker_model_beats_the_majority_on_another_book(data, build, tmp_path):
    held_out = data / "books" / "austen-persuasion.txt.gz"
    others = sorted(set((data / "books").iterdir()) - {held_out})
    for split, books in (("train", others), ("test", held_out)):
        counts = relgrid.mine_markers(books, tmp_path / f"{split}.parquet").counts
    bundle = build([tmp_path / "train.parquet", tmp_path / "test.parquet"])
    assert Counter(example.label for example in bundle["test"]) == +Counter(counts)
    run = relgrid.train(
        bundle, tmp_path / "run", model="sentence-encoder", backbone="all-MiniLM-L6-v2",
        epochs=2, lstm_size=48, batch_size=32, learning_rate=3e-3,
    )  # fmt: skip
    assert run.metrics["accuracy"]["test"] > max(counts.values()) / sum(counts.values()) + 0.04
