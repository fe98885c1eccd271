import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relgrid import RelgridError
from relgrid.bundle.manifest import find_damage
from relgrid.retrieval.reading import read_facts
from relgrid.retrieval.search import _highest
from tests.helpers.corpus import MINI

pytestmark = pytest.mark.slow

PAIRS = "premise,hypothesis,gold_fact\nThe puppy barked.,It is noisy.,a secret\nx,y,\n"
FACTS = (
    '"Dogs make loud sounds"\n\nRust forms on iron\r\n  Trees have bark \n"Dogs make loud sounds"'
)


def texts(example):
    return [fact.text for fact in example.facts]


def test_only_quotes_around_a_whole_line_are_dropped(write):
    path = write("facts.txt", '\ufeff"a, b"\n"Hot" is not "cold"\n"say ""hi"""\n\n')
    assert list(read_facts(path)) == ["a, b", '"Hot" is not "cold"', 'say "hi"']


@pytest.mark.parametrize("content", [b"\n", "a fact".encode("utf-16-le"), b"\xff", b"x" * 10_001])
def test_a_file_without_readable_facts_is_named(write, content):
    with pytest.raises(RelgridError, match=r"facts\.txt"):
        list(read_facts(write("facts.txt", content)))


def test_words_and_vectors_find_different_facts(build, write, tmp_path):
    pairs, facts = write("dev.csv", PAIRS), write("facts.txt", FACTS)
    by_words = build(pairs, facts=facts)["dev"]
    assert (texts(by_words[0]), texts(by_words[1])) == (["Trees have bark"], [])
    bundle = build(pairs, facts=facts, encoder=MINI, fact_search="vectors", top_facts=2)
    first = bundle["dev"][0]
    assert texts(first) == ["Dogs make loud sounds", "Trees have bark"]
    assert first.gold_fact == "a secret" and len(bundle.facts) == 3
    assert np.isin(bundle.facts["vector_id"], bundle.vector_ids).all()
    assert not find_damage(tmp_path / "out")


def test_an_edited_or_second_file_of_facts_counts(build, write):
    pairs, facts = write("dev.csv", PAIRS), write("facts.txt", FACTS)
    build(pairs, facts=facts)
    both = [write("facts.txt", "Noisy streets"), write("more.txt", "Noisy puppies bark")]
    assert texts(build(pairs, facts=both)["dev"][0]) == ["Noisy puppies bark", "Noisy streets"]


def test_a_users_own_folder_named_facts_is_left_alone(build, write):
    pairs = write("dev.csv", PAIRS)
    build(pairs)
    mine = write("out/facts/mine.txt", FACTS)
    build(pairs, hops=2)
    assert len(build(pairs, facts=mine).facts) and mine.read_bytes() == FACTS.encode()
    build(pairs)
    assert list(mine.parent.iterdir()) == [mine]


@given(st.integers(1, 5), st.integers(5, 9_000), st.integers(1, 10_000), st.integers(0, 99))
def test_the_highest_scores_are_those_of_a_full_sort(count, size, levels, seed):
    scores = np.random.default_rng(seed).integers(levels, size=size)
    assert _highest(scores, count).tolist() == (-scores).argsort(kind="stable")[:count].tolist()


def test_openbookqas_gold_facts_are_found(build, data):
    folder = data / "openbookqa"
    bundle = build(folder / "test_complete.jsonl", facts=folder / "openbook.txt", encoder=MINI)
    found = [row.gold_fact in texts(row) for row in bundle["test"] if row.label == "correct"]
    assert len(found) == 500 and np.mean(found) >= 0.85
