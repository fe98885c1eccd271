import pandas
import pytest

import relgrid
from relgrid.verbalize.fluent import fluent_sentence
from relgrid.verbalize.relations import relation_table

RELATIONS = {relation.name: relation for relation in relation_table()}


@pytest.mark.parametrize(
    ("triple", "sentence"),
    [
        ("dog,IsA,animal", "a dog is a kind of animal"),
        ("water,IsA,liquid", "water is a kind of liquid"),
        ("dogs,IsA,animal", "dogs are a kind of animal"),
        ("hour,PartOf,day", "an hour is part of a day"),
        ("university,HasA,student", "a university has a student"),
        ("chop,MannerOf,cut", "chopping is a way to cut"),
        ("sit,Antonym,stand", "sitting is the opposite of standing"),
        ("hot,Antonym,cold", "hot is the opposite of cold"),
        ("knife,UsedFor,cut", "a knife is used for cutting"),
        ("musician,CapableOf,play guitar", "a musician can play a guitar"),
        ("plate,AtLocation,table", "a plate can be found on a table"),
        ("paris,InstanceOf,city", "Paris is a city"),
        ("texas,PartOf,united states", "Texas is part of the United States"),
        ("turkey,PartOf,asia", "Turkey is part of Asia"),
        ("turkey,IsA,bird", "a turkey is a kind of bird"),
        ("italian,DerivedFrom,italy", '"Italian" is derived from "Italy"'),
    ],
)
def test_sentences_have_articles_capitals_and_verb_forms(triple, sentence):
    head, relation, tail = triple.split(",")
    assert fluent_sentence(RELATIONS[relation], head, tail, True) == sentence


@pytest.mark.parametrize("terms", [("xq", "zq"), ("{tail}", "s")])
def test_every_sentence_starts_from_its_own_side(terms):
    for relation in RELATIONS.values():
        for forward, first in zip((True, False), terms, strict=True):
            words = fluent_sentence(relation, *terms, forward).lower().replace('"', "").split()
            assert first in words[:2], words


def test_a_bundle_keeps_both_sentences_as_the_linker_gives_them(wordnet, tmp_path):
    pairs = [
        ("The finger is 5 cm.", "The hand is 20 cm."),
        ("A hand in 2001.", "A finger in 1999."),
    ]
    rows = pandas.DataFrame(pairs, columns=["premise", "hypothesis"])
    examples = relgrid.build(rows, tmp_path / "out", conceptnet="none", encoder="none")["data"]
    assert [example.links for example in examples] == [wordnet(*pair) for pair in pairs]
    assert {"a hand includes a finger", "2001 is after 1999"} <= {
        link.sentence for link in examples[1].links
    }
