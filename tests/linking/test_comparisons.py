from datetime import date
from operator import ge, gt, le, lt

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import constants

import relgrid
from relgrid.linking.comparing.reading import read_values
from relgrid.linking.comparing.units import unit_of
from relgrid.linking.comparing.values import compare


def compared(linker, premise, hypothesis):
    return [link for link in linker(premise, hypothesis) if link.sources == ["comparison"]]


@pytest.mark.parametrize(
    ("head", "relation", "tail"),
    [
        ("1994", "During", "the 1990s"), ("95 minutes", "LessThan", "two hours"),
        ("5 km", "Equals", "5,000 m"), ("5km", "Equals", "five kilometres"),
        ("250,000", "Equals", "two hundred and fifty thousand"), ("twenty-one", "Equals", "21"),
        ("1.5 million", "Equals", "one million five hundred thousand"), ("a dozen", "Equals", "12"),
        ("2nd", "LessThan", "third"), ("5%", "LessThan", "ten percent"),
        ("$2m", "Equals", "two million dollars"), ("€900", "LessThan", "1,000 euros"),
        ("$7 million", "During", "$5-10 million"), ("7 minutes", "During", "5 to 10 minutes"),
        ("two metres", "LessThan", "6 ft 7 in"), ("2.2 lb", "LessThan", "1 kg"),
        ("1 hour 30 minutes", "Equals", "an hour and a half"), ("24 months", "Equals", "two years"),
        ("20 °C", "Equals", "68 degrees Fahrenheit"), ("-5 °C", "LessThan", "3 °C"),
        ("5 May 1994", "Equals", "May 5th, 1994"), ("1994-05-05", "Before", "June 1994"),
        ("1503", "During", "the sixteenth century"), ("782 BC", "Before", "AD 100"),
        ("1992", "During", "1990–1995"), ("1992-93", "Before", "1996"),
        ("the 1980s", "Before", "the '90s"), ("10:30 a.m.", "Before", "3 pm"),
        ("03/04/2020", "During", "2020"), ("03/04/2020", "Before", "June 2020"),
        ("13/04/2020", "During", "April 2020"), ("95\xa0min", "LessThan", "2\u202fh"),
    ],
)  # fmt: skip
def test_a_comparison_holds_from_head_to_tail(wordnet, head, relation, tail):
    (there,) = compared(wordnet, f"It was {head}.", f"It was {tail}.")
    (back,) = compared(wordnet, f"It was {tail}.", f"It was {head}.")
    assert (there.relation, there.forward) == (relation, True)
    assert (back.triple_id, back.forward) == (there.triple_id, relation == "Equals")


@pytest.mark.parametrize(
    ("premise", "hypothesis"),
    [
        ("It is 5 kg.", "It is 7 miles."), ("It costs $5.", "It costs €7."),
        ("It costs US$5.", "It costs A$7."), ("It opened in 1994.", "It has 300 rooms."),
        ("It has 1500 rooms.", "It opened in 1600."), ("It is 1994 m high.", "It opened in 2001."),
        ("He flew a Boeing 747.", "He flew 300 people."), ("Apollo 11 flew.", "Apollo 13 flew."),
        ("COVID-19 spread.", "20 spread."), ("Two dogs run.", "Three cats run."),
        ("Born on 03/04/2020.", "Born on 10 March 2020."), ("Born in 1900.", "The 19th century."),
        ("It took 30 days.", "It took one month."), ("One of them left.", "Two left."),
        ("Born on 30 February 2020.", "Born in 2021."), ("It took 5 hours.", "He is 9 years old."),
    ],
)  # fmt: skip
def test_unlike_and_uncertain_values_are_not_compared(wordnet, premise, hypothesis):
    assert compared(wordnet, premise, hypothesis) == []


def test_numerals_are_compared_and_not_looked_up(wordnet):
    assert [link.sentence for link in wordnet("Two dogs run.", "Three dogs run.")] == [
        "two is less than three"
    ]


def bounds(linker, premise, hypothesis):
    return [link for link in linker(premise, hypothesis) if link.relation.endswith("Bound")]


@pytest.mark.parametrize(
    ("value", "bound", "sentence"),
    [
        ("96", "over a hundred", "96 is not over a hundred"),
        ("7 million", "More than 5 million", "7 million is over 5 million"),
        ("95 minutes", "shorter than two hours", "95 minutes is under two hours"),
        ("12", "at least 12", "12 is at least 12"), ("12", "less than 12", "12 is not under 12"),
        ("12", "no more than 12", "12 is at most 12"), ("13", "at most 12", "13 is not at most 12"),
        ("5 km", "not under 5,000 m", "5 km is at least 5,000 m"),
        ("1977", "prior to 1984", "1977 is before 1984"),
        ("1977", "after the year 1984", "1977 is not after 1984"),
        ("17 May 1984", "before 1984", "17 May 1984 is not before 1984"),
        ("17 May 1984", "no later than 1984", "17 May 1984 is no later than 1984"),
    ],
)  # fmt: skip
def test_a_value_is_within_a_bound_or_outside_it(wordnet, value, bound, sentence):
    (link,) = bounds(wordnet, f"It was {value}.", f"It was {bound}.")
    assert (link.sentence, link.premise_text, link.hypothesis_text) == (sentence, value, bound)
    assert link.relation == ("OutsideBound" if " is not " in sentence else "WithinBound")


@pytest.mark.parametrize(
    ("value", "bound"),
    [
        ("1968-2010", "before 1990"), ("over 5 million", "under 6 million"),
        ("48 hours", "over two days"), ("2nd", "higher than 3rd"), ("1985", "over the 1990s"),
        ("2 days", "after 3 days"), ("5", "a rollover 7"), ("5 kg", "over 7 miles"),
    ],
)  # fmt: skip
def test_an_uncertain_bound_gives_no_link(wordnet, value, bound):
    assert bounds(wordnet, f"It was {value}.", f"It was {bound}.") == []


def test_a_bound_comes_beside_the_comparison_of_the_values(wordnet):
    found = compared(wordnet, "It lasts 95 minutes.", "It lasts under two hours.")
    assert {link.relation: link.tail for link in found} == {
        "LessThan": "two hours",
        "WithinBound": "under two hours",
    }


SIGNS = {"over": gt, "under": lt, "at least": ge, "at most": le}


@given(st.integers(2, 9), st.integers(2, 9), st.sampled_from(list(SIGNS)), st.booleans())
def test_bounds_agree_with_arithmetic(wordnet, value, limit, words, negated):
    (link,) = bounds(wordnet, f"It is {value} km.", f"It is {'not ' * negated}{words} {limit} km.")
    assert (link.relation == "WithinBound") == (SIGNS[words](value, limit) != negated)


FILM = {
    "title": "Harbour Lights",
    "Recorded": "1991",
    "Released": "(1994-05-05) May 5, 1994",
    "Restored": "2012",
    "Budget": "$4 million",
    "Box office": "$57.3 million",
    "No. of scenes": "40",
    "No. of songs": "12",
    "Length": "45:39",
    "Height": "6 ft 7 in (201 cm)",
}


@pytest.mark.parametrize(
    ("hypothesis", "sentence"),
    [
        ("Harbour Lights was restored in 2005.", "2012 is after 2005"),
        ("Harbour Lights had a budget of $9 million.", "$4 million is less than $9 million"),
        ("Harbour Lights grossed $9 million.", "$57.3 million is more than $9 million"),
        ("Harbour Lights has twenty songs.", "12 is less than twenty"),
        ("Harbour Lights lasts an hour.", "45:39 is less than an hour"),
        ("Harbour Lights is 150 cm.", "201 cm is more than 150 cm"),
        ("Harbour Lights was recorded in 1991.", None),
        ("Harbour Lights won three awards.", None),
    ],
)
def test_a_table_gives_the_value_of_the_matching_row(wordnet, hypothesis, sentence):
    found = [link.sentence for link in compared(wordnet, FILM, hypothesis)]
    assert found == ([sentence] if sentence else [])


def test_a_bound_is_set_against_the_matching_row(wordnet):
    found = [link.sentence for link in compared(wordnet, FILM, "Harbour Lights is under an hour.")]
    assert found == ["45:39 is less than an hour", "45:39 is under an hour"]


@pytest.mark.parametrize("asked", [{"comparisons": "none"}, {"skip_relations": "LessThan"}])
def test_comparisons_can_be_left_out(pets, asked):
    graph = {"conceptnet": "none", "wordnet": "none", "triples": pets["triples"]}
    assert len(relgrid.Linker(**graph)("5 km", "6 km")) == 1
    assert relgrid.Linker(**graph, **asked)("5 km", "6 km") == []


def test_the_units_agree_with_scipy():
    names = "inch foot yard mile pound ounce stone acre hectare minute hour day week"
    assert [unit_of(name).size for name in names.split()] == pytest.approx(
        [getattr(constants, name) for name in names.split()], rel=1e-12
    )


DAYS = st.dates(date(1000, 1, 1), date(2099, 12, 31))
FORMATS = st.sampled_from(["%Y-%m-%d", "%d %B %Y", "%B %d, %Y", "%b. %d %Y"])


@given(DAYS, DAYS, FORMATS, FORMATS)
def test_days_are_ordered_as_the_calendar_has_them(a, b, first, second):
    (x,), (y,) = read_values(f"on {a:{first}}."), read_values(f"on {b:{second}}.")
    assert compare(x, y) == (("Equals", True) if a == b else ("Before", a < b))


PIECES = (
    "0 1 7 12 31 99 747 1994 2,000 1.5 1/2 ٣ ² one a an half and hundred million second May "
    "century BC AD s th km in ft pm % $ € k - – / : . , to between age İ ſ K"
)


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*PIECES.split(), " ", " ", " ", " "]), max_size=9).map("".join))
def test_any_text_gives_values_in_order_that_compare_with_themselves(text):
    values = read_values(text)
    bounds = [0, *(place for value in values for place in (value.start, value.end)), len(text)]
    assert bounds == sorted(bounds)
    assert all(compare(value, value) in (("Equals", True), None) for value in values)
