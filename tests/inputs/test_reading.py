import csv
import gzip
import io
import json
from pathlib import Path

import datasets
import pandas
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from relgrid import RelgridError
from relgrid.inputs.columns import pair_layout
from relgrid.inputs.folder_names import file_split
from relgrid.inputs.formats.records import read_records
from relgrid.settings.reading import ReadSettings

ROWS = [("NA", 'He said "no", twice', "entailment"), ("None", "café\n2", "contradiction")]
FRAME = pandas.DataFrame(ROWS, columns=["Sentence_A", "sentence_B", "entailment_judgment"])
WRITERS = {
    "dev.csv": lambda path: FRAME.to_csv(path, index=False),
    "dev.csv.gz": lambda path: FRAME.to_csv(path, sep=";", encoding="utf-8-sig"),
    "dev.txt": lambda path: FRAME.to_csv(path, sep="\t", index=False),
    "dev.json": lambda path: FRAME.to_json(path, orient="records", indent=2),
    "dev.jsonl.gz": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "dev.parquet": FRAME.to_parquet,
    "dev.xlsx": lambda path: FRAME.to_excel(path, startrow=2, index=False),
}


def rows(split):
    return [(example.premise, example.hypothesis, example.label) for example in split]


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_pairs(build, tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert rows(build(tmp_path / name)["dev"]) == ROWS


def test_frames_and_hugging_face_data_sets(build):
    coded = datasets.Dataset.from_pandas(FRAME).class_encode_column("entailment_judgment")
    assert rows(build(FRAME)["data"]) == ROWS
    assert rows(build(datasets.DatasetDict(test=coded))["test"]) == ROWS


CELL = st.text("ab \"',;\t\n|", min_size=1).filter(lambda text: "a" in text or "b" in text)


@given(
    st.lists(st.tuples(CELL, CELL), min_size=1, max_size=4),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_csv_writer_wrote_reads_back(write, cells, separator, quoting):
    # A row with both would look like two unquoted rows, and is read as those.
    assume(separator != "\t" or not any({"\t", "\n"} <= set("".join(row)) for row in cells))
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(
        [("premise", "hypothesis"), *cells]
    )
    records = read_records(write("pairs.csv", text.getvalue()), pair_layout(ReadSettings()))
    assert [tuple(record.roles.values()) for record in records] == cells


def test_stray_quotes_in_glue_files_merge_no_rows(build, write):
    header = "index\tsentence1\tsentence2\tlabel1\tlabel2\tgold_label\n"
    path = write(
        "dev_matched.tsv",
        header + '7\t"Go\tHe left\tneutral\tN\tneutral\n7\tStop"\t"No," he said\tE\t\t-\n',
    )
    split = build(path)["dev_matched"]
    assert rows(split) == [('"Go', "He left", "neutral"), ('Stop"', '"No," he said', None)]
    assert [(e.id, e.annotator_labels) for e in split] == [
        ("7", ["neutral"] * 2),
        ("7#1", ["entailment"]),
    ]


def test_snli_as_distributed(build, data):
    path = data / "snli" / "snli_1.0_dev.jsonl.gz"
    source = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    frame = build(path)["dev"].to_arrow().to_pydict()
    assert frame["id"] == [row["pairID"] for row in source]
    assert frame["label"] == [
        None if row["gold_label"] == "-" else row["gold_label"] for row in source
    ]
    assert frame["annotator_labels"] == [row["annotator_labels"] for row in source]


@pytest.mark.parametrize(
    ("typed", "settings", "labels"),
    [
        (
            ["E", "ENTAILMENT", " Neutral", "c", ""],
            {},
            ["entailment", "entailment", "neutral", "contradiction", None],
        ),
        (["Y", "N"], {}, ["Y", "N"]),
        (["0", "2"], {}, ["0", "2"]),
        (
            ["0", "1", "-1"],
            {"label_names": "Contradiction,other"},
            ["contradiction", "other", None],
        ),
    ],
)
def test_labels(build, write, typed, settings, labels):
    path = write(
        "dev.csv", "premise,hypothesis,label\n" + "".join(f"a,b,{label}\n" for label in typed)
    )
    assert [example.label for example in build(path, **settings)["dev"]] == labels


def test_other_columns_get_one_type_across_shards(build, write, monkeypatch):
    monkeypatch.setattr("relgrid.inputs.shards.SHARD_PAIRS", 1)
    extras = [{"links": 1, "n": 1, "tags": []}, {"links": "x", "n": 2.5, "tags": ["t"]}, {}]
    path = write(
        "dev.jsonl",
        "\n".join(json.dumps({"premise": "a", "hypothesis": "b"} | extra) for extra in extras),
    )
    assert build(path)["dev"].to_arrow()["extra"].to_pylist() == [
        {"links": "1", "n": 1, "tags": []},
        {"links": "x", "n": 2.5, "tags": ["t"]},
        {"links": None, "n": None, "tags": None},
    ]


@pytest.mark.parametrize(
    ("name", "split"),
    [
        ("infotabs_test_alpha1.tsv", "test_alpha1"), ("snli_1.0_dev.jsonl.gz", "dev"),
        ("multinli_1.0_dev_matched.txt", "dev_matched"), ("ARC-Easy-Test.jsonl", "test"),
        ("test_complete.jsonl", "test"), ("train-00000-of-00002.parquet", "train"),
        ("Contest.csv", "Contest"),
    ],
)  # fmt: skip
def test_split_names(name, split):
    assert (file_split(Path(name)) or Path(name).stem) == split


def test_a_folder_joins_files_in_order_and_passes_over_others(build, write):
    for number in (10, 2):
        write(f"set/train-{number}.csv", f"premise,hypothesis\n{number},x\n")
    write("set/README.txt", "About")
    folder = write("set/notes.csv", "who,when\nme,now\n").parent
    assert [example.premise for example in build(folder)["train"]] == ["2", "10"]
    assert list(build(f"mine={folder}")) == ["mine"]


def test_flags_name_other_columns(build, write):
    path = write("dev.csv", "Report\n\nclaim,evidence,premise\nx,y,z\n")
    (example,) = build(path, premise_column="Evidence", hypothesis_column="claim")["dev"]
    assert (example.premise, example.hypothesis, example.extra) == ("y", "x", {"premise": "z"})


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "a.csv",
            "left,right\na,b\n",
            r"a.csv, row 1: no column 'premise'.*'left'.*--premise-column",
        ),
        ("a.csv", "premise,hypothesis\na,b\nc,d,e\n", "row 3: it has 3 fields"),
        ("a.csv", 'premise,hypothesis\n"a,b\nc,d\n', "row 2: a quotation mark"),
        ("a.csv", "premise,hypothesis\n", "has no pairs"),
        ("a.csv", b"premise,hypothesis\ncaf\xe9,b\n", "not UTF-8"),
        ("a.jsonl", '{"premise": "a", "hypothesis": "b"}\n{"premise"\n', "row 2: not valid JSON"),
        ("a.jsonl", '{"premise": "a", "hypothesis": ["b"]}', "row 1: the hypothesis is a list"),
        ("a.jsonl", '{"premise": "\\ud83d", "hypothesis": "b"}', "row 1: .*surrogate"),
        ("a.csv", f"premise,hypothesis\n{'a' * 100_001},b\n", "row 2: .*the limit is 100,000"),
        ("a.parquet", "PAR1", "not a whole Parquet file"),
        ("a.pkl", "", "no known format"),
    ],
    ids=range(11),
)
def test_bad_input_names_file_row_and_remedy(build, write, tmp_path, name, text, message):
    with pytest.raises(RelgridError, match=message):
        build(write(name, text))
    assert not (tmp_path / "out").exists()


def test_a_folders_files_are_read_or_named(build, write, tmp_path, caplog):
    for name in ("state-laws-train.csv", "license-test.csv", "data/dev.csv", "state.json"):
        write(f"set/{name}", "premise,hypothesis\na,b\n")
    assert set(build(tmp_path / "set")) == {"train", "test"} and "set/data" in caplog.text
