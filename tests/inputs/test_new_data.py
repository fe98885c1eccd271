"""A run's new data is read as its training data was."""

import pytest

from relgrid.inputs.reading import Reading
from relgrid.inputs.shards import read_data
from relgrid.runtime.cache import Cache
from relgrid.runtime.workers import Workers
from relgrid.settings.links import LanguageSettings
from relgrid.settings.reading import ReadSettings

ASKED = "context,question,option1,option2,answer\nHm.,So?,x,y,%d\n"
PLACES = {"premise_column": 2, "hypothesis_column": 1, "label_column": 3}


@pytest.mark.parametrize(
    ("train", "settings", "new", "first"),
    [
        ("A b c.,D e f.,yes\n", PLACES, "G h i.,J k l.\n", ("J k l.", "G h i.", None)),
        ("A b c.,D e f.,yes\n", PLACES, "premise,hypothesis\np,h\n", ("p", "h", None)),
        ("text,score\na,0.5\n", {}, "text,label\nb,3.0\n", ("b", "b", "3")),
        ("text,label\na,yes\n", {}, "text,score\nb,0.5\n", ("b", "b", None)),
        ("text,label\na,yes\n", {}, "Well, no\nFine\n", ("Well, no", "Well, no", None)),
        ("body,label\na,1\n", {"text_column": "body"}, "body\nb\n", ("b", "b", None)),
        (ASKED % 2, {}, ASKED % 1, ("Hm. So?", "x", "correct")),
        ("q,x,y\nSo?,a,b\n", {"premise_column": "q", "choice_columns": "x,y"}, "y,x,q\nd,c,Eh?\n",
         ("Eh?", "c", None)),
        ("q,x,y\nSo?,a,b\n", {"premise_column": "q", "choice_columns": "x,y"}, ASKED % 0,
         ("Hm. So?", "x", "correct")),
    ],
)  # fmt: skip
def test_columns_labels_and_answers_follow_the_run(
    build, write, cache, train, settings, new, first
):
    manifest = build(write("train.csv", train), **settings).manifest
    reading = Reading(
        [str(write("new.csv", new))],
        ReadSettings(),
        LanguageSettings(),
        trained_with=manifest["settings"],
        single_text=manifest["linker"]["single_text"],
    )
    data = read_data(reading, Cache(cache), Workers(1))
    row = data.shards[0].load().to_pylist()[0]
    assert (row["premise"], row["hypothesis"], row["label"]) == first
    assert data.label_type == manifest["label_type"]
