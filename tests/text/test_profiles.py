"""One code and one spelling serve every source of a language."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import relgrid
from relgrid.text.folding import fold_in
from relgrid.text.morphology import morphology

pytestmark = pytest.mark.slow

DOG = "02084071-n"


def linked(language, text, **sources):
    linker = relgrid.Linker(hypothesis_language=language, **{"conceptnet": "none"} | sources)
    return any(link.relation == "Translation" for link in linker("dog", text))


WORDS = [
    ("tr", "tur", "tr", "ışık", "Işık"),
    ("tr", "tur", "tr", "İnek", "inek"),
    ("he", "heb", "he", "כֶּלֶב", "כלב"),
    ("fa", "fas", "fa", "سگک", "سَگـك"),
    ("ru", "rus", "ru", "соба́ка", "Собака"),
    ("no", "nob", "no", "hund", "hunden"),
    ("nb", "nob", "no", "hund", "hunden"),
    ("sr", "hrv", "sh", "pas", "Пас"),
    ("sh", "hrv", "sh", "pas", "psa"),
    ("tl", "tgl", "tl", "aso", "aso"),
    ("id", "ind", "ms", "anjing", "anjing"),
]
ROWS = {
    "omw": DOG + "\t{omw}:lemma\t{lemma}",
    "conceptnet": '/a/x\t/r/Synonym\t/c/{code}/{lemma}\t/c/en/dog\t{{"weight": 1}}',
    "triples": "/c/{code}/{lemma}\tSynonym\tdog",
}


@pytest.mark.parametrize("source", ROWS)
def test_a_word_is_found_in_each_kind_of_source(write, source):
    rows = [
        ROWS[source].format(omw=omw, code=code, lemma=lemma) for _, omw, code, lemma, _ in WORDS
    ]
    header = ["head\trelation\ttail"] if source == "triples" else []
    given = {"conceptnet": "none", "wordnet": "builtin" if source == "omw" else "none"}
    given[source] = write("words.tab", "\n".join(header + rows))
    linker = relgrid.Linker(hypothesis_language=[row[0] for row in WORDS], **given)
    for language, *_, text in WORDS:
        assert "Translation" in {link.relation for link in linker("dog", text, language)}, text


def test_turkish_keeps_its_two_letters_i_apart():
    assert (fold_in("tr", "ILIK"), fold_in("tr", "İLİK")) == ("ılık", "ilik")


@pytest.mark.parametrize(("code", "word"), [("nb", "og"), ("sh", "ali"), ("fil", "ang")])
def test_the_word_lists_know_the_language(code, word):
    assert word in morphology(code).function_words


@given(st.sampled_from(["tr", "he", "fa", "sr", "ro"]), st.text("aIİıiכֶّيكЉаş "))
def test_a_folded_word_stays_as_it_is(language, text):
    assert fold_in(language, folded := fold_in(language, text)) == folded


def test_a_folder_laid_out_as_omw_data(write, tmp_path):
    write(
        "omw/wns/deu/wn-data-deu.tab", f"# A\tdeu\tB\tCC0\n{DOG}\tlemma\tHund\n{DOG}\tlemma\tGAP!"
    )
    write("omw/wns/deu/deu-changes.tab", f"2020-01-01\tREMOVE\t{DOG}\tdeu:lemma\tKöter\n")
    write("omw/wns/qcn/wn-data-qcn.tab", b"\xff broken")
    write("omw/wns/other.tab", f"{DOG}\tx-1:lemma\tx\n")
    write("omw/etc/wn-core-ili.tab", "i123\n")
    assert linked("de", "Hund", omw=tmp_path / "omw")
    assert not linked("de", "GAP!", omw=tmp_path / "omw")


def test_a_link_of_an_open_wordnet_is_not_called_the_users_own(write):
    omw = write("wn-data-deu.tab", f"{DOG}\tdeu:lemma\tHund\n")
    linker = relgrid.Linker(conceptnet="none", omw=omw, hypothesis_language="de")
    reasons = {reason for _, _, reason in linker.explain("A dog", "Ein Hund")}
    assert reasons == {"a pair with another language"}
