import pytest
from hypothesis import given
from hypothesis import strategies as st

import relgrid
from relgrid.bundle.link import Fact
from relgrid.bundle.prompts import prompt_of

PAIRS = (
    "premise,hypothesis,label\nA dog has ice cream.,An animal has a frozen dessert.,yes\nx,y,no\n"
)


@pytest.fixture
def split(build, write, tmp_path):
    build(write("train.csv", PAIRS))
    return relgrid.open(tmp_path / "out")["train"]


def test_a_prompt_has_the_best_link_of_each_two_terms(split):
    links = sorted(split[0].links, key=lambda link: -link.score)
    best = [next(link for link in links if head in link.head) for head in ("dog", "ice cream")]
    lines = [f"{link.sentence.rstrip('.')}." for link in links if link in best]
    assert split[0].prompt().splitlines() == lines
    assert split[0].prompt(len(lines[0])) == lines[0]
    assert split[0].prompt(3) == split[1].prompt() == ""


@given(st.lists(st.text("aB .\n", min_size=1, max_size=9)), st.integers(0, 40))
def test_a_prompt_keeps_to_its_budget_and_repeats_nothing(texts, budget):
    prompt = prompt_of([], [Fact(text, 1, 0, 0) for text in texts], budget, len)
    lines = prompt.casefold().splitlines()
    assert len(prompt) <= budget
    assert len(set(lines)) == len(lines)


@pytest.mark.slow
def test_pytorch_geometric_gets_each_link_from_head_to_tail(demo, split):
    examples = demo["train"][:]
    for example in examples:
        data = example.to_pyg()
        assert data.validate()
        assert demo.labels[data.y] == example.label
        for number, link in enumerate(example.links):
            ends = [data.text[node] for node in data.edge_index[:, number]]
            assert ends[:: 1 if link.forward else -1] == [link.premise_text, link.hypothesis_text]
            assert demo.relations[data.edge_type[number]] == link.relation
            vector = demo.vectors[demo.vector_ids.searchsorted(link.vector_id)]
            assert (data.edge_attr[number].numpy() == vector).all()
    from torch_geometric.data import Batch

    batch = Batch.from_data_list([example.to_pyg() for example in split])
    assert (batch.num_graphs, batch.num_edges) == (2, len(split[0].links))
