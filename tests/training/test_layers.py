import gzip

import numpy as np
import pytest
import torch

import relgrid
from relgrid import RelgridError
from relgrid.training.data.splits import sample
from relgrid.training.layers.attention import KnowledgeAttention
from relgrid.training.layers.bilstm import BiLSTM, mean_and_max
from relgrid.training.layers.glove import read_word_vectors
from relgrid.training.layers.words import subword_means
from tests.helpers.dense_attention import dense_attention, dense_links, random_batch


@pytest.mark.parametrize("links", [0, 1, 12])
def test_sparse_attention_equals_dense_in_value_and_gradient(links):
    torch.manual_seed(links)
    layer = KnowledgeAttention(8, 4, 6, 5).double()
    batch = random_batch([7, 2, 4], [3, 5, 1], links, 6)
    batch["link_vectors"] = batch["link_vectors"].double().requires_grad_()
    p, h = (torch.randn(3, words, 8, dtype=torch.double, requires_grad=True) for words in (7, 5))
    results = [
        [tensor for side in sides for tensor in side]
        for sides in (layer(p, h, batch), dense_attention(layer, p, h, batch, *dense_links(batch)))
    ]
    torch.testing.assert_close(*results)
    directions = [torch.randn_like(tensor) for tensor in results[0]]
    inputs = [p, h, batch["link_vectors"], *layer.parameters()]
    sparse, dense = (torch.autograd.grad(result, inputs, directions) for result in results)
    torch.testing.assert_close(sparse, dense, atol=1e-6, rtol=1e-6)
    assert not links or all(gradient.any() for gradient in sparse)


def test_attention_does_not_depend_on_padding_or_batch_mates():
    torch.manual_seed(0)
    layer, batch = KnowledgeAttention(8, 4, 6, 5), random_batch([3, 9], [2, 6], 5, 6)
    p, h = torch.randn(2, 9, 8), torch.randn(2, 6, 8)
    own = batch["link_index"][:, 0] == 0
    alone = batch | {name: batch[name][own] for name in ("link_index", "link_vector_index")}
    alone |= {"premise_mask": torch.ones(1, 3) > 0, "hypothesis_mask": torch.ones(1, 2) > 0}
    sides = zip(layer(p, h, batch), layer(p[:1, :3], h[:1, :2], alone), (3, 2), strict=True)
    for together, single, words in sides:
        torch.testing.assert_close(together.context[:1, :words], single.context)
        torch.testing.assert_close(together.knowledge[:1, :words], single.knowledge)


def test_the_bilstm_equals_torchs_on_each_text_alone():
    ours, stock = BiLSTM(5, 3, 2, 0), torch.nn.LSTM(5, 3, 2, bidirectional=True)
    stock.load_state_dict(
        {
            f"{name[:-1]}{number}{suffix}": values
            for number, layer in enumerate(ours.layers)
            for suffix, lstm in zip(("", "_reverse"), layer, strict=True)
            for name, values in lstm.state_dict().items()
        }
    )
    words, lengths = torch.randn(3, 6, 5), [6, 1, 4]
    states = ours(words, torch.arange(6) < torch.tensor(lengths)[:, None])
    for row, length in enumerate(lengths):
        torch.testing.assert_close(states[row, :length], stock(words[row, :length])[0])


def test_pooling_ignores_padding():
    states = torch.tensor([[[-1.0], [-3.0], [9.0]], [[5.0], [5.0], [5.0]]])
    mask = torch.tensor([[True, True, False], [False, False, False]])
    assert mean_and_max(states, mask).tolist() == [[-2, -1], [0, 0]]
    spans = torch.tensor([[[0, 2], [2, 3], [0, 0]]])
    assert subword_means(states[:1], spans).flatten().tolist() == [-2, 9, 0]


def test_samples_are_nested_and_keep_the_labels_proportions():
    labels = ["a"] * 600 + ["b"] * 300 + [None] * 50 + ["c"] * 100
    rows = [sample(labels, fraction, seed=1) for fraction in (0.0001, 0.01, 0.1, 1)]
    assert list(map(len, rows)) == [3, 10, 100, 1000]
    assert set(rows[0]) < set(rows[1]) < set(rows[2]) < set(rows[3])
    assert [sum(labels[row] == name for row in rows[2]) for name in "abc"] == [60, 30, 10]
    assert set(rows[2]) != set(sample(labels, 0.1, seed=2))


def test_link_numbers_survive_a_cut(task):
    bundle = relgrid.open(task.bundle)
    examples = bundle["dev"][:6]
    links = [link for example in examples for link in example.links]
    batch = bundle.collator(numbers=True, max_length=5)(examples)
    assert 0 < len(batch["link_number"]) < len(links)
    places = [[links[number].p_start, links[number].h_start] for number in batch["link_number"]]
    assert places == batch["link_index"][:, 1:].tolist()


GLOVE = 'the 1 2\n" 3 4e-1\n. . . 5 6\nnan 7 8\n\xa0 9 0\nthe 0 0\n'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", GLOVE),
        ("fasttext.vec", "6 2\n" + GLOVE.replace("\n", " \n")),
        ("windows.txt", "\ufeff" + GLOVE.replace("\n", "\r\n") + "\r\n"),
        ("glove.txt.gz", gzip.compress(GLOVE.encode(), mtime=0)),
    ],
)
def test_word_vector_files(write, name, content):
    table = read_word_vectors(write(name, content)).to_pydict()
    assert table["word"] == ["the", '"', ". . .", "nan", "\xa0"]
    np.testing.assert_allclose(table["vector"], [[1, 2], [3, 0.4], [5, 6], [7, 8], [9, 0]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a 1 2\nb 3\n", "row 2: it is not a word and 2 numbers"),
        ("a 1 2\nb 3 4 5 6\n", "row 2"),
        ("a 1 2\nb 3 nan\n", "row 2"),
        ("a 1,5 2,5\n", "row 1"),
        ("a,1,2\n", "row 1"),
        (b"PK\x03\x04\xff\xfe", "no word vectors"),
        ("", "no word vectors"),
    ],
)
def test_what_is_no_word_vector_file_is_refused(write, content, message):
    with pytest.raises(RelgridError, match=message):
        read_word_vectors(write("vectors.txt", content))
