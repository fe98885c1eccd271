import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relgrid import RelgridError, arrays
from relgrid.text.terms import as_term, fold
from relgrid.text.tokens import check_size, tokenize

KEYS = st.lists(st.integers(-5, 40)).map(lambda values: np.array(values, np.int64))


@given(
    st.lists(
        st.text(st.one_of(st.sampled_from("aİß1.,' \0\u0301😀"), st.characters(codec="utf-8")))
    ),
    st.booleans(),
)
def test_offsets_point_at_the_words_of_each_untouched_text(texts, plain):
    tokens = tokenize(texts, plain)
    for number, text in enumerate(texts):
        span = slice(*tokens.offsets[number : number + 2])
        cut = [
            text[start:end]
            for start, end in zip(tokens.starts[span], tokens.ends[span], strict=True)
        ]
        assert cut == tokens.words[span] == tokenize([text], plain).words


def test_numbers_and_negations_are_one_word_except_in_the_published_method():
    text = "Won't pay $1,200.50, Ann's 2nd-best."
    assert tokenize([text]).words == ["Won't", "pay", "1,200.50", "Ann", "s", "2nd", "best"]
    assert tokenize([text], plain=True).words[:6] == ["Won", "t", "pay", "1", "200", "50"]


@pytest.mark.parametrize(
    ("typed", "term"),
    [
        ("Ice_Cream", "ice cream"), ("to play the\xa0game", "play game"), ("the", "the"),
        ("vitamin A", "vitamin a"), ("Cafe\u0301", "café"), ("1,000", "1000"),
        ("T-shirt", "t shirt"),
    ],
)  # fmt: skip
def test_terms_are_spelled_as_in_conceptnet(typed, term):
    assert as_term(typed) == term == fold(term)


@pytest.mark.parametrize("texts", [("a" * 100_001, "b"), ("a " * 3_000, "b " * 2_000)])
def test_oversized_pairs_are_refused(texts):
    with pytest.raises(RelgridError, match="limit"):
        check_size(*texts)


@given(KEYS, KEYS)
def test_join_equals_a_double_loop(left, right):
    expected = [(i, j) for i, a in enumerate(left) for j, b in enumerate(right) if a == b]
    assert sorted(zip(*arrays.join(left, right), strict=True)) == expected


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 3))))
def test_the_best_of_each_group_is_the_earliest_highest(rows):
    keys, scores = np.array(rows, np.int64).reshape(-1, 2).T
    expected = [
        max(np.flatnonzero(keys == key), key=lambda n: scores[n]) for key in sorted(set(keys))
    ]
    assert arrays.best_of_each(keys, scores).tolist() == expected
    assert arrays.best_per_group(keys, scores, 1).tolist() == sorted(expected)
