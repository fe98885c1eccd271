import csv
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relgrid import RelgridError
from relgrid.inputs.columns import pair_layout
from relgrid.inputs.formats.records import read_records
from relgrid.settings.reading import ReadSettings

P, H = "A dog sleeps.", "An animal rests."


def rows(split):
    return [(example.premise, example.hypothesis, example.label) for example in split]


@pytest.mark.parametrize(
    "text",
    [
        f"{P}\t{H}\tentails\n{H}\t{P}\tneutral\n",
        f"entails,{P},{H}\nneutral,{H},{P}\n",
        f"My pairs;;;\n\nx1;{P};{H};entails\nx2;{H};{P};neutral\n",
        f'"{P}"\t"{H}"\t"entails"\n"{H}"\t"{P}"\t"neutral"\n',
        f"0,1,2\n{P},{H},entails\n{H},{P},neutral\n",
        f"{P}\t{H}\tentails\treview\n{H}\t{P}\tneutral\ttext\n",
    ],
)
def test_plain_columns_need_no_header(build, write, text):
    assert rows(build(write("dev.tsv", text))["dev"]) == [(P, H, "entailment"), (H, P, "neutral")]


def test_a_sheet_without_a_header(build, tmp_path):
    pd.DataFrame([[P, H, "yes"]]).to_excel(tmp_path / "dev.xlsx", header=False, index=False)
    assert rows(build(tmp_path / "dev.xlsx")["dev"]) == [(P, H, "yes")]


def test_sts_benchmark_has_tabs_stray_quotes_and_notes_in_some_rows(build, write):
    text = (
        f'main-captions\tMSRvid\t2012test\t0001\t5.000\t"{P}\t{H}\n'
        f"main-news\theadlines\t2014\t0193\t0\t{P}\t{H}\tone-source\tanother\n"
        f'main-forums\tdeft-forum\t2014\t0002\t3.800\t{P}\t{H}"\n'
    )
    bundle = build(write("sts-dev.csv", text))
    assert rows(bundle["dev"]) == [(f'"{P}', H, "5"), (P, H, "0"), (P, f'{H}"', "3.8")]
    assert bundle.is_regression and bundle["dev"][1].extra["column_9"] == "another"


def test_a_question_with_a_letter(build, write):
    split = build(write("dev.csv", "Which of these barks?,cat,dog,fish,B\n"))["dev"]
    assert [row.hypothesis for row in split if row.label == "correct"] == ["dog"]


@pytest.mark.parametrize(
    "text", [f"{P},{H},{P},yes\n", f"{P},{H},yes,red\n{P},{H},no,blue\n", "dog,animal,1\n"]
)
def test_a_doubt_shows_the_first_row_and_the_flags(build, write, text):
    path = write("dev.csv", text)
    with pytest.raises(RelgridError, match=r"row 1: .*1 = '.*dog.*2 = .*--premise-column"):
        build(path)
    first = build(path, premise_column=2, hypothesis_column=1, label_column=3)["dev"][0]
    assert [first.hypothesis, first.premise] == text.split(",")[:2]


def test_positions_pass_over_a_header_and_ask_where_it_may_be_data(build, write):
    places = {"premise_column": 1, "hypothesis_column": 2}
    assert rows(build(write("a.csv", f"the left text,right\n{P},{H}\n"), **places)["a"]) == [
        (P, H, None)
    ]
    with pytest.raises(RelgridError, match="--header yes or --header no"):
        build(path := write("b.csv", "dog,animal\ncat,pet\n"), **places)
    assert [len(build(path, header=has, **places)["b"]) for has in ("yes", "no")] == [1, 2]


@pytest.mark.parametrize(("header", "names"), [("0,1,2", (1, 2)), ("id,2019,2020", (2019, 2020))])
def test_a_number_that_heads_a_column_is_its_name(build, write, header, names):
    path = write("dev.csv", f"{header}\nx,{P},{H}\n")
    bundle = build(path, premise_column=names[0], hypothesis_column=names[1])
    assert rows(bundle["dev"]) == [(P, H, None)]


def test_a_comma_too_many_is_refused(build, write):
    with pytest.raises(RelgridError, match="row 3: it has 4 fields and the first row has 3"):
        build(write("dev.csv", f"{P},{H},1\n{P},{H},0\nWell, {P},{H},0\n"))


WORDS = st.lists(st.sampled_from(["dog", "runs,", '"far"', "text", "it;"]), min_size=3, max_size=6)
SENTENCE = WORDS.map(lambda words: " ".join(words) + " home.")


@given(
    st.lists(st.tuples(SENTENCE, SENTENCE, st.sampled_from(["0", "1"])), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
)
def test_what_a_csv_writer_wrote_without_a_header_reads_back(write, cells, separator):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(cells)
    records = read_records(write("pairs.csv", text.getvalue()), pair_layout(ReadSettings()))
    assert [tuple(record.roles.values()) for record in records] == cells


def test_sts_b_as_distributed(build, data):
    source = pd.read_csv(path := data / "layouts" / "stsb-en-dev.csv", header=None)
    bundle = build(path)
    assert [(p, h, float(label)) for p, h, label in rows(bundle["dev"])] == list(
        source.itertuples(index=False, name=None)
    )
    assert (bundle.manifest["label_type"], bundle.labels) == ("real", [])
