import json

import pandas
import pytest

import relgrid
from relgrid import RelgridError
from relgrid.inputs.tables.sources import inline_table, read_table
from relgrid.inputs.tables.table import Table
from relgrid.inputs.tables.wording import premise_of

TABLE = {"title": ["Rex"], "Born": "3 May 2019", "Kind": ["dog"], "Likes": ["ice cream", "naps"]}
HTML = """<table class="infobox"><tr><th colspan=2>Rex<style>p{}</style>
<tr><th>Born<td><span style="display:none">(2019-05-03)</span>3&nbsp;May 2019
<sup class="reference">[1]</sup>
<tr><th>Kind<td><a href="#">dog</a><tr><th>Likes<td><ul><li>ice cream<li>naps</ul></table>"""
TEXT = (
    "Rex was born on 3 May 2019. The kind of Rex is dog. The likes of Rex are ice cream and naps."
)


def test_a_table_may_be_an_object_a_file_or_html(build, write):
    write("tables/rex.json", json.dumps(TABLE))
    write("tables/page.html", HTML)
    premises = [TABLE, json.dumps(TABLE), HTML, "rex.json", "tables/page.html"]
    path = write(
        "dev.jsonl",
        "\n".join(json.dumps({"premise": p, "hypothesis": "An animal."}) for p in premises),
    )
    split = build(path)["dev"]
    assert [example.premise for example in split] == [TEXT] * 5
    assert split[0].token_rows[split[0].premise_tokens.index("dog")] == 1
    assert (
        build(pandas.DataFrame({"premise": [TABLE], "hypothesis": "x"}))["data"][0].premise == TEXT
    )


@pytest.mark.parametrize(
    ("style", "key", "values", "text"),
    [
        ("plain", "Born", ["1949"], "The Born of X are 1949."),
        ("key-value", "Born", ["1949", "Ohio"], "title: X. Born: 1949, Ohio."),
        ("typed", "Born", ["1949"], "X was born in 1949."),
        ("typed", "Born", ["Rex of Elm 3 May 2019"], "X was born: Rex of Elm 3 May 2019."),
        ("typed", "Sold", ["1000 copies"], "X was sold: 1000 copies."),
        ("typed", "Released", ["Marathon 2"], "X was released: Marathon 2."),
        ("typed", "Died", ["May 3, 2001"], "X died on May 3, 2001."),
        ("typed", "Directed by", ["Y"], "X was directed by Y."),
        ("typed", "Music by", ["Y"], "The music of X is by Y."),
        ("typed", "Children", ["3"], "The number of children of X is 3."),
        ("typed", "Budget", ["$5 million"], "The budget of X amounts to $5 million."),
        ("typed", "Reign", ["1837–1901"], "The reign of X ran from 1837 to 1901."),
        ("typed", "Genre(s)", ["a", "b", "c"], "The genres of X are a, b and c."),
        ("typed", "", ["a"], "The details of X are a."),
    ],
)
def test_row_styles(style, key, values, text):
    assert premise_of([Table("X", [(key, values)])], style)[0] == text


def test_top_rows_keeps_the_relevant_rows_in_order(build, write, tmp_path):
    hypotheses = ["Rex is an animal.", "Rex ate a frozen dessert.", "Rex is from 2019."]
    path = write(
        "dev.jsonl", "\n".join(json.dumps({"premise": TABLE, "hypothesis": h}) for h in hypotheses)
    )
    split = build(path, top_rows=1)["dev"]
    rows = TEXT.replace(". ", ".\n").splitlines()
    assert [example.premise for example in split] == [rows[1], rows[2], rows[0]]
    assert split[0].premise_rows == [{"start": 0, "end": len(rows[1])}]
    assert (
        relgrid.Linker.from_bundle(tmp_path / "out")(TABLE, hypotheses[0]) == split[0].links != []
    )


def test_an_edited_table_is_read_again(build, write):
    path = write("maindata/dev.csv", "table_id,hypothesis\nT1,x\n")
    for kind in ("dog", "cat", "dog"):
        write("tables/json/T1.json", json.dumps({"Kind": kind}))
        (example,) = build(path)["dev"]
        assert (example.premise, example.extra) == (f"The kind is {kind}.", {"table_id": "T1"})


@pytest.mark.parametrize("name", ["T9", "../../secret.json", "{folder}/secret.json"])
def test_a_table_that_is_missing_or_outside_the_data_is_refused(build, write, tmp_path, name):
    write("secret.json", '{"token": "x"}')
    path = write("set/maindata/dev.csv", f"table_id,hypothesis\n{name.format(folder=tmp_path)},x\n")
    with pytest.raises(RelgridError, match=r"dev.csv, row 2: there is no table.*--tables"):
        build(path)
    assert build(path, tables="none")["dev"][0].premise == name.format(folder=tmp_path)


def test_real_infoboxes_have_the_keys_of_their_json(data):
    pages = sorted((data / "infotabs" / "tables" / "html").iterdir())
    shared = total = 0
    for page in pages:
        html, plain = (
            read_table(page),
            read_table(page.parent.parent / "json" / f"{page.stem}.json"),
        )
        keys = [
            {key.replace(" ", "") for t in blocks if isinstance(t, Table) for key, _ in t.rows}
            for blocks in (html, plain)
        ]
        shared, total = shared + len(keys[0] & keys[1]), total + len(keys[1])
        assert (
            any(isinstance(t, Table) and t.title for t in html)
            and "mw-parser" not in premise_of(html, "plain")[0]
        )
    assert shared / total > 0.95


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (
            "<p>The dog <b>won</b>.</p><table><tr><td>Time<td>3 s</table>Was it luck?",
            "The dog won. The time is 3 s. Was it luck?",
        ),
        (
            "Two: <table><tr><td>Pet<td>dog</table><div><table><tr><td>Car<td>sedan</table></div>",
            "Two: The pet is dog. The car is sedan.",
        ),
        (
            "<table><tr><th>Name<th>Age<th>Pet<tr><td>Ann<td>31<td>dog<tr><th>Bo<td><td>cat</table>",
            "The name is Ann. The age of Ann is 31. The pet of Ann is dog. "
            "The name is Bo. The pet of Bo is cat.",
        ),
        (
            "<table><caption>Pets</caption><tr><td><b>Owner</b><td><b>Pet</b>"
            "<tr><td rowspan=2>Ann<td>dog<tr><td>cat</table>",
            "The title is Pets. The owner is Ann. The pet of Ann is dog. "
            "The owner is Ann. The pet of Ann is cat.",
        ),
        (
            "<table><tr><th rowspan=2>Team<th colspan=2>Score<tr><th>home<th>away"
            "<tr><td>Ajax<td>3<td>1</table>",
            "The team is Ajax. The score home of Ajax is 3. The score away of Ajax is 1.",
        ),
        (
            "<table><tr><th colspan=2>Rex<tr><td colspan=2>Rex in 2020<tr><th>Kind<td><b>dog</b>"
            "<tr><th>Home<td>Leeds<tr><th colspan=2>Awards<tr><td colspan=2>a cup</table>",
            "Rex in 2020. The kind of Rex is dog. The home of Rex is Leeds. "
            "The awards of Rex are a cup.",
        ),
    ],
)
def test_all_of_a_pages_text_is_kept_and_cells_get_their_columns_name(html, text):
    assert premise_of(inline_table(html), "typed")[0] == text
