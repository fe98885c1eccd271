import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import relgrid
from relgrid import RelgridError
from relgrid.building.resolve import SMALL_MULTILINGUAL, WIDE_MULTILINGUAL, resolve_build
from relgrid.settings.build import BuildSettings
from relgrid.text.languages import language_code
from relgrid.text.profiles import profile
from relgrid.text.tokens import tokenize
from tests.helpers.corpus import MINI

pytestmark = pytest.mark.slow

DOG, ICE_CREAM = "02084071-n", "07614500-n"
WORDNET = (
    "# Test words\thin\thttps://example.org\tCC0\n"
    f"{DOG}\thin:lemma\tकुत्ता\n{ICE_CREAM}\tlemma\tआइस क्रीम\n{DOG}\thin:def\t0\tx\n"
    f"{DOG}\tdeu:lemma\tHund\n{DOG}\ttel:lemma\tకుక్క\n{DOG}\tspa:lemma\tperro\n"
)
DUMP = [
    ("Synonym", "/c/de/gift/n", "/c/en/poison"),
    ("FormOf", "/c/de/giftleins", "/c/de/gift"),
    ("Synonym", "/c/fr/cadeau", "/c/en/gift"),
    ("Causes", "/c/en/poison", "/c/en/death"),
    ("AtLocation", "/c/en/dog", "/c/en/kennel"),
    ("RelatedTo", "/c/en/gift", "/c/en/birthday"),
]


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    (folder / "words.tab").write_text(WORDNET)
    rows = (f'/a/[]\t/r/{r}\t{start}\t{end}\t{{"weight": 1}}\n' for r, start, end in DUMP)
    (folder / "dump.csv").write_text("".join(rows))
    return {
        "omw": folder / "words.tab", "conceptnet": folder / "dump.csv", "wordnet": "builtin",
        "triples": [], "hypothesis_language": "de,en,es,hi,te",
    }  # fmt: skip


@pytest.fixture(scope="module")
def linker(sources):
    return relgrid.Linker(**sources)


def said(links):
    return {link.sentence for link in links}


@pytest.mark.parametrize(
    ("language", "text", "word"),
    [
        ("hi", "कुत्तों का घर", "कुत्ता"),
        ("de", "Den Hunden", "hund"),
        ("es", "Los perros", "perro"),
        ("te", "కుక్కలకు", "కుక్క"),
    ],
)
def test_an_inflected_word_is_translated_and_inherits_relations(linker, language, text, word):
    links = linker("The dog, an animal, in its kennel", text, language)
    assert said(links) >= {
        f"{word} translates as dog",
        f"animal is a broader term for {word}",
        f"kennel is a place to find {word}",
    }
    assert all(link.head_language == language and "words.tab" in link.sources for link in links)


def test_a_wordnets_word_has_only_its_own_sense(linker):
    assert linker("a sausage", "a dog", "en") and not linker("a sausage", "कुत्ता", "hi")


def test_phrases_numbers_and_latin_letters_in_hindi(linker):
    links = linker("A dessert for two in a kennel", "२ dog आइस क्रीम", "hi")
    assert {link.hypothesis_text for link in links} == {"२", "dog", "आइस क्रीम"}


def test_german_gift_is_not_english_gift(linker):
    premise = "A birthday, a death, poison"
    for text in ("Das Gift", "Giftleins"):
        found = said(linker(premise, text, "de"))
        assert "death is caused by " + text.split()[-1].lower() in found
        assert not any("birthday" in sentence for sentence in found)
    assert "a birthday is related to a gift" in said(linker("A birthday", "gift", "en"))


def test_a_bundle_of_several_languages_equals_its_linker(build, write, sources, tmp_path):
    write("set/hi/dev.csv", "premise,hypothesis\nAn animal,कुत्ता\n")
    write("set/de/dev.csv", "premise,hypothesis\nAn animal,Ein Hund\n")
    write("set/fr/dev.csv", "premise,hypothesis\nAn animal,Un chien\n")
    own = write("dev.csv", "premise,hypothesis,lang\nAn animal,perro,Spanish\nAn animal,dog,\n")
    bundle = build([tmp_path / "set", own], **sources)
    assert [example.language for example in bundle["dev"]] == ["de", "hi", "es", "en"]
    linker = relgrid.Linker.from_bundle(tmp_path / "out")
    for example in bundle["dev"]:
        assert example.links == linker(example.premise, example.hypothesis, example.language) != []
    assert bundle.manifest["sources"][-1]["licence"] == "CC0"
    with pytest.raises(RelgridError, match="Name the hypothesis's language"):
        linker("a", "b")


def test_both_sides_in_one_language_with_your_own_triples(build, write):
    triples = write("t.csv", "head,relation,tail\n/c/deu/Hund,IsA,/c/de/Tier\n")
    pairs = write("dev.csv", "premise,hypothesis\nDie Hunde,Ein Tier und ein Hund\n")
    bundle = build(pairs, triples=triples, hypothesis_language="de", premise_language="same")
    assert said(bundle["dev"][0].links) == {"hund is a kind of tier", "hunde is a form of hund"}


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("कुत्ता", {"hypothesis_language": "en", "omw": []}, "in Devanagari script"),
        ("kutta", {"hypothesis_language": "hi"}, "in Latin script"),
        ("कुत्ता", {"hypothesis_language": "hi", "omw": []}, "No source has a word of .* hi"),
        ("कुत्ता", {"hypothesis_language": "mr"}, "has no word of the languages"),
        ("कुत्ता", {"hypothesis_language": "hi,mr"}, "row 2: nothing says which language"),
        ("कुत्ता", {"hypothesis_language": "hi", "encoder": MINI}, "knows only English"),
        ("x", {"omw": "http://[bad/x.tab"}, "URL is not valid"),
        ("犬", {"hypothesis_language": "ja"}, "cannot link ja"),
        ("x", {"hypothesis_language": "q1"}, "is no language"),
    ],
)
def test_what_cannot_be_linked_is_refused(build, write, sources, text, settings, message):
    with pytest.raises(RelgridError, match=message):
        build(write("dev.csv", f"premise,hypothesis\nA dog,{text}\n"), **sources | settings)


@pytest.mark.parametrize(
    ("languages", "encoder"), [("de,hi", SMALL_MULTILINGUAL), ("hi,ta", WIDE_MULTILINGUAL)]
)
def test_the_default_encoder_knows_the_languages(languages, encoder):
    assert (
        resolve_build(BuildSettings(hypothesis_language=languages, out="x")).encoder.encoder
        == encoder
    )


def test_a_stated_language_is_never_taken_for_english(build, write):
    pairs = write("dev.csv", "premise,hypothesis,language\nA is_in_sorted,Das Gift,de\n")
    with pytest.raises(RelgridError, match="row 2: its language is de"):
        build(pairs)
    assert build(pairs, hypothesis_language="en")["dev"][0].language == "de"


def test_your_own_graph_in_another_script_needs_another_encoder(build, write, command):
    given = {"triples": write("t.csv", "head,relation,tail\nकुत्ता,Synonym,dog\n")}
    pairs = write("dev.csv", "premise,hypothesis\nA dog,कुत्ता\n")
    assert build(pairs, **given)["dev"][0].links
    with pytest.raises(RelgridError, match="knows only English"):
        build(pairs, encoder=MINI, **given)
    linker = relgrid.Linker(conceptnet="none", wordnet="none", **given)
    assert "Devanagari" in linker.remarks("A dog", "कुत्ता")[0]


def test_no_folder_or_language_is_lost_in_silence(command, write, tmp_path, caplog):
    for name in ("de", "fil", "german"):
        write(f"set/{name}/dev.csv", "premise,hypothesis\na,b\n")
    terms = "".join(f"/c/{code}/b,IsA,x\n" for code in ("de", "fil", "sh"))
    summary = command(
        "build", tmp_path / "set", "--out", tmp_path / "out", "--hypothesis-language", "de,tl,sh",
        "--triples", write("t.csv", "head,relation,tail\n" + terms),
        "--conceptnet", "none", "--wordnet", "none", "--encoder", "none",
    )  # fmt: skip
    assert "de 0.0%, fil 0.0%\nNo pair is in sh" in summary and "german" in caplog.text


def test_a_wordnet_that_turns_empty_does_not_replace_the_good_one(sources, server):
    server.files["/w.tab"] = WORDNET.encode()
    given = sources | {"omw": f"{server.url}/w.tab"}
    relgrid.Linker(**given)
    server.files["/w.tab"] = b""
    with pytest.raises(RelgridError, match="has no word"):
        relgrid.Linker(refresh=True, **given)
    assert relgrid.Linker(**given)("dog", "Hund", "de")


def test_codes_and_names():
    assert profile("ja").letter.search("ね") and not profile("zh").letter.search("a")
    assert set(map(language_code, ["or", "ORI", "ory", "or-IN", "Odia"])) == {"or"}


@given(st.lists(st.sampled_from(["स्त्री", "क्\u200dष", "നാവു\u200c", "শৰ্মা", "நாய்கள்"]), min_size=1))
def test_tokens_keep_their_marks_and_joiners(words):
    assert tokenize([" ".join(words) + "।"]).words == words


def test_hindi_dev_as_distributed(build, data, tmp_path):
    with tarfile.open(data / "ei-infotabs.tar.xz") as archive:
        archive.extract("ei-infotabs/hi/infotabs_dev.tsv", tmp_path, filter="data")
    bundle = build(
        tmp_path / "ei-infotabs",
        tables=data / "infotabs" / "tables" / "json",
        omw=data / "wordnet" / "omw-wiktionary",
        wordnet="builtin",
        triples=[],
    )
    hindi = bundle.manifest["languages"]["hi"]
    assert hindi["pairs"] == 1_800 and hindi["linked_pairs"] >= 0.7 * 1_800
