import json

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

import relgrid
from relgrid import RelgridError
from tests.helpers import substitutions


def triples(links):
    return {(link.head, link.relation, link.tail) for link in links}


def own_linker(*rows, **settings):
    graph = pandas.DataFrame([row.split(",") for row in rows], columns=["head", "relation", "tail"])
    return relgrid.Linker(conceptnet="none", wordnet="none", triples=graph, **settings)


@pytest.fixture(scope="module")
def own():
    terms = "ice cream;New York City;café;mouse;dose;u;"
    terms += "play game;t shirt;1000;women's rights;st. louis;emoji;win;before"
    return own_linker(
        *(f"{term},RelatedTo,zzz" for term in terms.split(";")),
        "on,Antonym,off",
        "on,RelatedTo,zzz",
    )


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("two ICE\xa0Creams", "ICE\xa0Creams"), ("ice-cream", "ice-cream"),
        ("😀 İİ ß New York City's", "New York City"),
        ("Cafe\u0301s", "Cafe\u0301s"), ("a cafe", "cafe"),
        ("mice", "mice"), ("doses", "doses"), ("played the games", "played the games"),
        ("T‑shirts", "T‑shirts"), ("$1,000", "1,000"), ("Women’s rights", "Women’s rights"),
        ("St. Louis", "St. Louis"), ("emojis", "emojis"), ("she won", "won"), ("before", "before"),
        ("us", None), ("ice. Cream", None), ("ice, cream", None), ("she won't", None), ("on", None),
    ],
)  # fmt: skip
def test_grounding_without_wordnet(own, text, found):
    assert [link.premise_text for link in own(text, "zzz")] == [found] * bool(found)


def test_small_words_keep_their_opposites(own):
    assert triples(own("on", "off")) == {("off", "Antonym", "on")}


@pytest.mark.parametrize(
    ("premise", "hypothesis", "triple", "hops"),
    [
        ("dogs", "animal", ("dog", "IsA", "animal"), 2),
        ("Paris", "city", ("paris", "InstanceOf", "city"), 2),
        ("huge", "large", ("huge", "SimilarTo", "large"), 1),
        ("finger", "hand", ("finger", "PartOf", "hand"), 1),
        ("tree", "forest", ("tree", "MemberOf", "forest"), 1),
        ("bread", "flour", ("bread", "MadeOf", "flour"), 1),
        ("Italy", "Italian", ("italian", "DerivedFrom", "italy"), 1),
        ("snoring", "sleeps", ("snore", "Entails", "sleep"), 1),
        ("red", "blue", ("blue", "CoHyponym", "red"), 1),
        ("beer", "wine", ("beer", "CoHyponym", "wine"), 2),
        ("hot", "cold", ("cold", "Antonym", "hot"), 1),
        ("three", "3", ("3", "Equals", "three"), 1),
        ("mouse", "mice", ("mice", "FormOf", "mouse"), 1),
    ],
)
def test_wordnet_relations(wordnet, premise, hypothesis, triple, hops):
    there, back = (
        next(link for link in wordnet(*pair) if link[4:7] == triple)
        for pair in ((premise, hypothesis), (hypothesis, premise))
    )
    assert (there.triple_id, there.score, there.hops) == (
        back.triple_id,
        pytest.approx(back.score),
        hops,
    )


@pytest.mark.parametrize(
    "pair", [("dog", "entity"), ("dog", "object"), ("dogs", "Dogs"), ("died", "dice")]
)
def test_what_is_not_linked(wordnet, pair):
    assert wordnet(*pair) == []


def test_direction_is_in_the_sentence_and_the_vector(pets):
    linker = relgrid.Linker(conceptnet="none", wordnet="none", triples=pets["triples"])
    (there,), (back,) = linker("a cat", "an animal"), linker("an animal", "a cat")
    assert (there.sentence, there.forward) == ("cat is a kind of animal", True)
    assert (back.sentence, back.forward) == ("animal is a broader term for cat", False)
    assert there.triple_id == back.triple_id and there.vector_id != back.vector_id
    (there,), (back,) = linker("dog", "cat"), linker("cat", "dog")
    assert there[2:] == back[2:] and there.forward


def test_a_fact_in_two_sources_is_one_triple(write):
    mine = write("mine.csv", "head,relation,tail,weight\ndog,IsA,animal,5\ndogs,FormOf,dog,1\n")
    linker = relgrid.Linker(conceptnet="none", triples=mine)
    (link,) = [link for link in linker("dog", "animal") if link.relation == "IsA"]
    assert (link.sources, link.weight, link.hops) == (["mine.csv", "wordnet"], 5, 1)
    assert [link.sources for link in linker("dogs", "dog")] == [["mine.csv"]]


def test_bridges_tell_their_path_and_avoid_hubs():
    rows = ["oar,PartOf,boat", "boat,AtLocation,lake", "oar,IsA,stuff", "moon,IsA,stuff"]
    rows += [f"thing{n},IsA,stuff" for n in range(100)]
    assert own_linker(*rows)("oar", "lake") == []
    linker = own_linker(*rows, hops=2)
    (there,), (back,) = linker("oars", "lake"), linker("lake", "oars")
    assert there.sentence == "oar is part of boat, and boat is found at lake"
    assert back.sentence == "lake is a place to find boat, and boat includes oar"
    assert (there.via, there.hops, there.triple_id) == (["boat"], 2, back.triple_id)
    assert linker("oar", "moon") == []


@pytest.mark.parametrize(
    ("settings", "relations"),
    [
        ({}, {"IsA", "RelatedTo", "Antonym"}), ({"max_links": 1}, {"IsA"}),
        ({"min_weight": 1}, {"IsA", "RelatedTo"}),
        ({"scoring": "graph", "min_score": 0.7}, {"IsA"}),
        ({"only_relations": "antonym,isa"}, {"IsA", "Antonym"}),
        ({"skip_relations": ["IsA"]}, {"RelatedTo", "Antonym"}),
    ],
)  # fmt: skip
def test_pruning(pets, settings, relations):
    linker = relgrid.Linker(conceptnet="none", wordnet="none", triples=pets["triples"], **settings)
    assert {link.relation for link in linker("dog", "cat animal")} == relations


def test_a_misspelt_relation_is_refused():
    with pytest.raises(RelgridError, match="closest: Antonym"):
        own_linker("a,IsA,b", only_relations="Antonim")


def test_too_many_links_are_refused(wordnet):
    with pytest.raises(RelgridError, match="500,000 links"):
        wordnet("dog " * 1_000, "animal " * 1_000)


WORDS = st.sampled_from(
    [
        "dog",
        "dogs",
        "ice",
        "cream",
        "the",
        "dessert",
        "animals",
        "ran",
        "running",
        "Italy",
        "2",
        "three",
        "km",
        "1994",
        "Dog",
        "animmals",
        "icecream",
        ".",
        "😀",
    ]
)
TEXTS = st.lists(WORDS, max_size=8).map(" ".join)


@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=6))
def test_links_do_not_depend_on_other_pairs_or_on_chunks(wordnet, monkeypatch, pairs):
    monkeypatch.setattr("relgrid.linking.matching.CHUNK_CELLS", 40)
    together = wordnet._finder.link(*zip(*pairs, strict=True)).links
    fields = (
        "p_start",
        "p_end",
        "h_start",
        "h_end",
        "triple_id",
        "forward",
        "score",
        "hops",
        "weight",
    )
    for number, pair in enumerate(pairs):
        alone = [tuple(getattr(link, name) for name in fields) for link in wordnet(*pair)]
        assert (
            list(zip(*(together[name][together.pair == number] for name in fields), strict=True))
            == alone
        )
        assert len({link[:6] for link in alone}) == len(alone)


def test_the_graph_ranks_a_rare_sense_below_a_common_fact(slice_path):
    linker = relgrid.Linker(conceptnet=slice_path, scoring="graph")
    scores = {link.sentence: link.score for link in linker("Bruno was born", "The saint died")}
    assert scores["Bruno is a saint"] < scores["born is the opposite of died"]


@pytest.mark.parametrize("lists", [substitutions.bats, substitutions.own_lists])
@pytest.mark.slow
def test_substitutions_are_linked_and_shuffled_words_are_not(both, lists):
    def linked(pairs):
        return len(set(both._finder.link(*zip(*pairs, strict=True)).links.pair)) / len(pairs)

    groups = lists()
    assert sum(map(linked, groups.values())) / len(groups) >= 0.9
    assert linked(substitutions.shuffled(groups, 1_500)) <= 0.15


@pytest.mark.slow
def test_the_paper_preset_finds_the_published_links(data, tmp_path):
    folder = data / "trans-kblstm"
    bundle = relgrid.build(
        folder,
        tmp_path / "out",
        preset="paper",
        conceptnet=folder / "conceptnet-edges.csv.gz",
        encoder="none",
    )
    found = {
        (
            example.id,
            link.premise_text.lower(),
            link.relation,
            link.hypothesis_text.lower(),
            link.forward,
        )
        for split in bundle.values()
        for example in split
        for link in example.links
    }
    published = {
        (example.id, *link.values())
        for split in bundle.values()
        for example in split
        for link in example.extra["published_links"]
    }
    assert len(published) > 25_000
    assert len(found & published) / len(published) >= 0.999
    assert len(found & published) / len(found) >= 0.97


def test_explain_prints_the_best_link_first(command, pets):
    arguments = [
        "explain",
        "Dogs bark.",
        "An animal.",
        "--conceptnet",
        "none",
        "--wordnet",
        "none",
        "--triples",
        *pets["triples"],
    ]
    assert command(*arguments).splitlines()[1].split("  ")[-1] == "dog is a kind of animal"
    assert {link["relation"] for link in json.loads(command(*arguments, "--json"))} == {
        "IsA",
        "RelatedTo",
    }
