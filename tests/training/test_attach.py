import copy
import pickle

import pandas as pd
import pytest
import torch
import transformers
from torch.nn.functional import cross_entropy

import relgrid
from relgrid.attaching.hooks import ARCHITECTURES
from tests.helpers.training import NLI, tiny_backbone

TEXT = ("input_ids", "attention_mask", "token_type_ids")
SHAPE = {
    "vocab_size": 99, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2,
    "intermediate_size": 32, "pad_token_id": 1, "initializer_range": 0.2,
}  # fmt: skip
OWN = {
    "distilbert": {"hidden_dim": 32},
    "electra": {"embedding_size": 16},
    "modernbert": dict.fromkeys(("bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"), 0)
    | {"local_attention": 8},
    "deberta-v2": {"relative_attention": True, "pos_att_type": ["p2c", "c2p"]},
}


def tiny(kind="bert", head="SequenceClassification", labels=NLI, attention=None, **shape):
    torch.manual_seed(0)
    names = {"id2label": dict(enumerate(labels))} if labels else {}
    config = transformers.AutoConfig.for_model(kind, **SHAPE | OWN.get(kind, {}) | names | shape)
    auto = getattr(transformers, f"AutoModelFor{head}" if head else "AutoModel")
    return auto.from_config(config, attn_implementation=attention).eval()


def trained(model):
    """Stands in for training: every new weight is far from zero."""
    for weight in model.links.parameters():
        torch.nn.init.normal_(weight, std=0.01)
    return model


def text_of(batch):
    return {name: batch[name] for name in TEXT if name in batch}


@pytest.fixture(scope="module")
def tokenizer(task):
    return transformers.AutoTokenizer.from_pretrained(task.backbone)


@pytest.fixture(scope="module")
def batch(demo, tokenizer):
    return demo.collator(tokenizer, max_length=120)(demo["train"][:])


@pytest.mark.parametrize(
    ("kind", "attention"), [*((kind, None) for kind in ARCHITECTURES), ("modernbert", "eager")]
)
@pytest.mark.slow
def test_each_architecture_starts_plain_learns_and_is_saved(kind, attention, demo, batch, tmp_path):
    model = tiny(kind, attention=attention)
    plain = model(**text_of(batch)).logits
    assert relgrid.attach(model, demo) is model
    torch.testing.assert_close(model(**batch).logits, plain)

    before = copy.deepcopy(model.links.state_dict())
    optimizer = torch.optim.AdamW(model.links.parameters(), 1e-4, weight_decay=0)
    for _ in range(2):
        model(**batch).loss.backward()
        optimizer.step()
    assert all((w != before[name]).any() for name, w in model.links.named_parameters())
    logits = model(**batch).logits
    assert not torch.allclose(logits, plain)

    model.save_pretrained(tmp_path, max_shard_size="20KB" if kind == "bert" else "1GB")
    auto = transformers.AutoModelForSequenceClassification
    torch.testing.assert_close(
        relgrid.attach(auto.from_pretrained(tmp_path))(**batch).logits, logits
    )


@pytest.mark.parametrize("kind", ["bert", "mpnet", "modernbert", "deberta-v2"])
def test_a_pair_is_unmoved_by_padding_and_by_the_others_links(kind, demo, tokenizer):
    model, collate = trained(relgrid.attach(tiny(kind), demo)), demo.collator(tokenizer)
    examples = sorted(demo["train"], key=lambda example: len(example.premise))[:4]
    alone = torch.cat([model(**collate([example])).logits for example in examples])
    torch.testing.assert_close(model(**collate(examples)).logits, alone, atol=1e-4, rtol=0)


@pytest.mark.parametrize("kind", ["bert", "modernbert", "deberta-v2"])
@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing_gives_the_same_gradients(kind, reentrant, demo, batch):
    model, gradients = trained(relgrid.attach(tiny(kind), demo)).train(), []
    for _ in range(2):
        model.zero_grad()
        torch.manual_seed(0)
        model(**batch).loss.backward()
        gradients.append([weight.grad for weight in model.links.parameters()])
        model.gradient_checkpointing_enable({"use_reentrant": reentrant})
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("kind", ["bert", "modernbert", "deberta-v2"])
def test_bfloat16_is_close(kind, demo, batch):
    model = trained(relgrid.attach(tiny(kind), demo))
    exact = model(**batch).loss
    with torch.autocast("cpu", torch.bfloat16):
        mixed = model(**batch).loss
    for loss in (mixed, copy.deepcopy(model).bfloat16()(**batch).loss):
        assert abs(loss - exact) < 0.1
        loss.backward()


def test_relation_direction_score_and_vector_each_count(demo, batch):
    model = trained(relgrid.attach(tiny(), demo))
    unseen = batch | {"link_relation_codes": batch["link_relation_codes"] + 1}
    batches = [
        batch, unseen, unseen | {"link_vectors": -batch["link_vectors"]},
        batch | {"link_forward": ~batch["link_forward"]},
        batch | {"link_score": batch["link_score"] / 2},
        batch | {"link_words": batch["link_words"].abs()},
    ]  # fmt: skip
    assert len({model(**each).loss.item() for each in batches}) == len(batches)
    last = len(demo.relations) - 1
    renumbered = {"link_relation": last - batch["link_relation"]}
    renumbered["link_relation_codes"] = batch["link_relation_codes"].flip(0)
    assert model(**batch | renumbered).loss == model(**batch).loss


def test_a_links_share_of_the_summary_falls_with_the_words_that_differ(build, tokenizer):
    texts = [("a dog", "a cat"), ("we saw a dog", "we saw a cat"), ("a dog", "a cat sleeps there")]
    pairs = pd.DataFrame(texts, columns=["premise", "hypothesis"]).assign(label=NLI)
    bundle = build({"train": pairs})
    adapter = relgrid.attach(tiny(), bundle).links.score
    adapter.summary.data[1] = 0.01
    batch = bundle.collator(tokenizer)(bundle["train"][:])
    batch["link_score"].fill_(1)
    summary = adapter(batch["input_ids"].shape, batch).summary[:, 0, 0]
    assert summary.tolist() == pytest.approx([1, 1, len("cat") / (len("catsleeps") + 1)])


@pytest.mark.filterwarnings("ignore:The batches number")
@pytest.mark.parametrize("order", [None, NLI[::-1]])
@pytest.mark.parametrize(
    "head",
    [NLI, ["CONTRADICTION", "ENTAILMENT", "NEUTRAL"], None, ["no", "entailment", "maybe"],
     ["other", *NLI]],
)  # fmt: skip
def test_the_loss_is_right_in_any_order_of_labels(head, order, demo, tokenizer):
    model, examples = relgrid.attach(tiny(labels=head), demo), demo["train"][:]
    names = [name.lower() for name in model.config.id2label.values()]
    assert all(names[n] == name.lower() for n, name in enumerate(head or ()) if name.lower() in NLI)
    output = model(**demo.collator(tokenizer, labels=order)(examples))
    right = torch.tensor([names.index(example.label) for example in examples])
    torch.testing.assert_close(output.loss, cross_entropy(output.logits, right))


def test_a_bare_encoder_a_copy_and_plain_inputs_work(demo, batch):
    model = trained(relgrid.attach(tiny(head=None), demo))
    states = model(**batch).last_hidden_state
    for other in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert torch.equal(other(**batch, return_dict=False)[0], states)
    assert torch.equal(model(**text_of(batch))[0], tiny(head=None)(**text_of(batch))[0])


def test_what_cannot_work_is_refused(demo, batch, tokenizer):
    config = transformers.GPT2Config(n_layer=1, n_embd=8, n_head=1, vocab_size=9)
    with pytest.raises(relgrid.RelgridError, match="GPT2ForSequenceClassification"):
        relgrid.attach(transformers.GPT2ForSequenceClassification(config), demo)
    model = relgrid.attach(tiny(), demo)
    with pytest.raises(relgrid.RelgridError, match="vectors=False"):
        model(**demo.collator(tokenizer, vectors=False)(demo["dev"][:]))
    with pytest.raises(relgrid.RelgridError, match="frozen at zero"):
        model.requires_grad_(False).train()(**batch)


def test_multiple_choice_takes_questions_of_any_size(build, write, tokenizer, tmp_path):
    lines = [
        '{"question": "A dog is an", "choices": ["cat", "animal", "east coast"], "answer": "B"}',
        '{"question": "An animal is a", "choices": ["cat", "city"], "answer": "A"}',
    ]
    build(write("train.jsonl", "\n".join(lines)))
    bundle = relgrid.open(tmp_path / "out")
    model, collate = tiny(head="MultipleChoice"), bundle.collator(tokenizer)
    whole = collate(bundle["train"].questions())
    plain = model(**text_of(whole)).logits
    torch.testing.assert_close(relgrid.attach(model, bundle)(**whole).logits[0], plain[0])
    output, lone = trained(model)(**whole), model(**collate(bundle["train"][:]))
    scores = lone.logits[:, 0]
    expected = -(scores[:3].log_softmax(0)[1] + scores[3:].log_softmax(0)[0]) / 2
    torch.testing.assert_close(output.loss, expected)
    signs = torch.tensor([-1, 1, -1, 1, -1])
    torch.testing.assert_close(lone.loss, -(scores * signs).sigmoid().log().mean())


@pytest.mark.slow
@pytest.mark.parametrize("attaches_first", [True, False])
def test_lora_trains_and_saves_the_links(attaches_first, demo, batch, tokenizer, tmp_path):
    import peft

    config = peft.LoraConfig(task_type="SEQ_CLS", target_modules="all-linear")
    model = peft.get_peft_model(relgrid.attach(tiny(), demo) if attaches_first else tiny(), config)
    model = relgrid.attach(model, demo)
    transformers.Trainer(
        model,
        transformers.TrainingArguments(tmp_path, save_strategy="no", disable_tqdm=True),
        train_dataset=demo["dev"],
        data_collator=demo.collator(tokenizer),
    ).train()
    logits = model.eval()(**batch).logits
    assert not torch.allclose(logits, model(**text_of(batch)).logits, atol=1e-3)
    model.save_pretrained(tmp_path)
    loaded = peft.PeftModel.from_pretrained(relgrid.attach(tiny(), demo), tmp_path)
    torch.testing.assert_close(loaded(**batch).logits, logits)
    torch.testing.assert_close(loaded.merge_and_unload()(**batch).logits, logits)


def test_every_weight_has_a_gradient_without_links_as_ddp_needs(demo, batch, tmp_path):
    from relgrid.training.data.link_controls import without_links

    torch.distributed.init_process_group("gloo", f"file://{tmp_path}/ranks", rank=0, world_size=1)
    try:
        model = torch.nn.parallel.DistributedDataParallel(relgrid.attach(tiny(), demo))
        for each in (without_links(batch), batch, batch):
            model.zero_grad()
            model(**each).loss.backward()
            assert all(weight.grad is not None for weight in model.parameters())
    finally:
        torch.distributed.destroy_process_group()


@pytest.mark.slow
def test_the_linked_transformer_learns_what_only_links_tell_and_its_controls_cannot(
    train, task, tmp_path
):
    def accuracy(links):
        settings = {"model": "linked-transformer", "links": links, "epochs": 12, "patience": 12}
        return train(out=tmp_path / links, batch_size=8, **settings).metrics["accuracy"]["test"]

    assert accuracy("vectors") == 1
    assert max(accuracy("none"), accuracy("shuffled")) < 0.7
    answers = relgrid.predict(tmp_path / "vectors", {"test": task.splits["test"]})
    assert list(answers.prediction) == list(answers.label)
    assert [link["weight"] for (link,) in answers.links] == pytest.approx([1] * 12)
    with pytest.raises(relgrid.RelgridError, match="needs --model linked-transformer"):
        train(links="shuffled")
    with pytest.raises(relgrid.RelgridError, match="Or pass --model trans-kblstm"):
        relgrid.train(task.bundle, tmp_path / "gpt", backbone=tiny_backbone(tmp_path / "2", "gpt2"))
