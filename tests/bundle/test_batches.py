import re
from collections import Counter

import pandas
import pytest
import torch
from torch.utils.data import DataLoader
from transformers import AutoConfig, AutoTokenizer

import relgrid
from tests.helpers.places import ROOT
from tests.helpers.training import tiny_backbone

pytestmark = pytest.mark.slow

TOKENIZERS = {
    "WordPiece": "google-bert/bert-base-uncased",
    "BPE": "FacebookAI/roberta-base",
    "Unigram": "google-t5/t5-small",
}


@pytest.fixture(scope="module", params=TOKENIZERS)
def tokenizer(request):
    return AutoTokenizer.from_pretrained(TOKENIZERS[request.param])


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    pairs = [
        (
            "😀 İİ The 18th saxophonist ate ice\xa0creams, in Lithuania.",
            "A musician's 2nd dessert in Europe",
            "E",
        ),
        ("Dogs.", "Some carnivores and other animals chase felines and wolves all day", None),
        ("", "nothing", "C"),
    ]
    frame = pandas.DataFrame(pairs, columns=["premise", "hypothesis", "label"])
    return relgrid.build(frame, tmp_path_factory.mktemp("batches"), conceptnet="none")


def expected_cells(example, tokenizer, kept):
    """From the tokenizer's own offsets: a link stays if truncation cut none of its subwords."""
    whole = tokenizer(
        [example.premise], [example.hypothesis], return_offsets_mapping=True
    ).encodings[0]

    def positions(encoding, side, first, last):
        words = example.offsets(("premise", "hypothesis")[side])
        return [
            number
            for number, (start, end) in enumerate(encoding.offsets)
            if encoding.sequence_ids[number] == side
            and start < words.end[last - 1]
            and end > words.start[first]
        ]

    for link in example.links:
        spans = (0, link.p_start, link.p_end), (1, link.h_start, link.h_end)
        p, h = (positions(kept, *span) for span in spans)
        if [len(p), len(h)] == [len(positions(whole, *span)) for span in spans]:
            yield from ((i, j, link.vector_id, link.forward) for i in p for j in h)


@pytest.mark.parametrize("side", ["right", "left"])
def test_subword_batches_match_the_tokenizer_at_any_length(bundle, tokenizer, side):
    tokenizer.padding_side = tokenizer.truncation_side = side
    examples, sizes = list(bundle["data"]), set()
    texts = [e.premise for e in examples], [e.hypothesis for e in examples]
    for length in (8, 9, 11, 14, 17, 22, 27, 31, 36, 47):
        batch = bundle.collator(tokenizer, max_length=length)(examples)
        stock = tokenizer(
            *texts, padding=True, truncation=True, max_length=length, return_tensors="pt"
        )
        assert all(torch.equal(batch[name], stock[name]) for name in stock)
        row_of = {
            vector.tobytes(): vector_id
            for vector, vector_id in zip(bundle.vectors, bundle.vector_ids, strict=True)
        }
        vectors = [
            row_of[v.numpy().tobytes()] for v in batch["link_vectors"][batch["link_vector_index"]]
        ]
        found = zip(
            *batch["link_index"].T.tolist(), vectors, batch["link_forward"].tolist(), strict=True
        )
        assert Counter(found) == Counter(
            (number, *cell)
            for number, example in enumerate(examples)
            for cell in expected_cells(example, tokenizer, stock.encodings[number])
        )
        sizes.add(len(vectors))
    assert len(sizes) >= 3


def test_word_batches_match_the_examples(bundle):
    examples = list(bundle["data"])
    batch = bundle.collator(vocabulary={"dogs": 2})(examples)
    dense = relgrid.dense_relations(batch)
    assert batch["labels"].tolist() == [0, -100, 2]
    assert batch["premise_ids"][1, :2].tolist() == [2, 0] and batch["hypothesis_ids"][2, 0] == 1
    for number, example in enumerate(examples):
        p, h = example.shape
        assert (batch["premise_mask"][number].sum(), batch["hypothesis_mask"][number].sum()) == (
            p,
            h,
        )
        assert dense[number, :p, :h].numpy() == pytest.approx(example.relation_tensor(), abs=1e-6)
    short = bundle.collator(max_length=5)(examples[:1])
    assert len(short["link_index"]) == sum(
        (link.p_end - link.p_start) * (link.h_end - link.h_start)
        for link in examples[0].links
        if max(link.p_end, link.h_end) <= 5
    )


def test_word_spans_point_into_the_joint_input(bundle, tokenizer):
    batch = bundle.collator(tokenizer, level="word")(bundle["data"][:2])
    start, end = batch["premise_spans"][0, 3]
    assert tokenizer.decode(batch["input_ids"][0, start:end]).strip() == "saxophonist"


@pytest.mark.parametrize("side", ["premise", "hypothesis", "both"])
def test_pooling_equals_the_dense_sum_in_value_and_gradient(bundle, side):
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(TOKENIZERS["WordPiece"]) if side == "both" else None
    batch = bundle.collator(tokenizer)(list(bundle["data"]))
    dense = relgrid.dense_relations(batch)
    flipped = dense.transpose(1, 2)
    dense = dense if side == "premise" else flipped if side == "hypothesis" else dense + flipped
    attention = torch.rand(len(dense), 2, *dense.shape[1:3], requires_grad=True)
    pooling = relgrid.LinkPooling(bundle.dimension, 8)
    results = (
        pooling(attention, batch, side),
        pooling.project(torch.einsum("bqk,bqkd->bqd", attention.mean(1), dense)),
    )
    torch.testing.assert_close(*results)
    torch.testing.assert_close(
        *(
            torch.autograd.grad(r.square().sum(), [attention, pooling.project.weight])
            for r in results
        )
    )


@pytest.mark.parametrize("tokenizer", ["WordPiece"], indirect=True)
@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_workers_stay_on_the_version_that_was_opened(build, tokenizer, context):
    bundle = build(
        pandas.DataFrame({"premise": ["A dog", "A cat"], "hypothesis": "An animal"}),
        encoder="all-MiniLM-L6-v2",
    )
    build(pandas.DataFrame({"premise": ["x"], "hypothesis": "y"}))
    collate = bundle.collator(tokenizer)
    batches = list(
        DataLoader(
            bundle["data"], 2, collate_fn=collate, num_workers=1, multiprocessing_context=context
        )
    )
    torch.testing.assert_close(batches, [collate(list(bundle["data"]))])
    assert len(batches[0]["link_vectors"]) == 3


def test_examples_of_another_bundle_are_refused(bundle, demo):
    with pytest.raises(ValueError, match="another bundle"):
        bundle.collator()([demo["dev"][0]])


def test_labels_follow_a_pretrained_head(bundle):
    name = "cross-encoder/nli-MiniLM2-L6-H768"
    tokenizer, head = AutoTokenizer.from_pretrained(name), AutoConfig.from_pretrained(name).id2label
    examples = list(bundle["data"])
    with pytest.warns(UserWarning, match="as the head of"):
        labels = bundle.collator(tokenizer)(examples)["labels"].tolist()
    assert [head.get(number) for number in labels] == [example.label for example in examples]
    own = bundle.collator(tokenizer, labels=bundle.labels)
    assert own(examples)["labels"].tolist() == [0, -100, 2]
    with pytest.raises(ValueError, match="lacks the bundle's 'neutral'"):
        bundle.collator(labels=["ENTAILMENT", "contradiction"])


def test_a_head_with_other_labels_is_not_passed_in_silence(bundle, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(tiny_backbone(tmp_path, labels=["yes", "no", "eh"]))
    with pytest.warns(UserWarning, match="gives yes, no, eh"):
        assert bundle.collator(tokenizer).labels == bundle.labels


def test_the_manuals_pooling_learns_under_a_head_on_the_first_token(bundle):
    batch = bundle.collator(AutoTokenizer.from_pretrained(TOKENIZERS["WordPiece"]))(bundle["data"])
    size, length = batch["input_ids"].shape
    recipe = re.search(r"pooling = relgrid.*?\n\n", (ROOT / "docs/loading.md").read_text(), re.S)
    names = {"relgrid": relgrid, "bundle": bundle, "batch": batch, "hidden_size": 4}
    names |= {"states": torch.zeros(size, length, 4), "classifier": torch.nn.Linear(4, 3)}
    exec(recipe[0], names := names | {"attention": torch.rand(size, 2, length, length)})
    names["logits"].sum().backward()
    assert names["pooling"].project.weight.grad.abs().sum() > 0
