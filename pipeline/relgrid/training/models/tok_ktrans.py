"""Tok-KTrans: the linked words follow the premise, each pair around its relation's own token."""

from collections.abc import Sequence

import torch

from relgrid.bundle.example import Example
from relgrid.training.layers.blueprint import Blueprint
from relgrid.training.models import transformer


def relation_token(relation: str, forward: bool) -> str:
    return f"<{relation}>" if forward else f"<{relation}:back>"


class Model(transformer.Model):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        tokenizer, network = self.backbone.tokenizer, self.backbone.network
        phrases = {
            relation_token(relation["name"], is_forward): phrase
            for relation in blueprint.bundle["relations"]
            for is_forward, phrase in ((True, relation["forward"]), (False, relation["backward"]))
            if is_forward or not relation["symmetric"]
        }
        pieces = {
            token: tokenizer.encode(
                " ".join(phrase.replace("{head}", "").replace("{tail}", "").split()) or token,
                add_special_tokens=False,
            )
            for token, phrase in phrases.items()
        }
        if not blueprint.stored:
            tokenizer.add_tokens(list(phrases), special_tokens=True)
            network.resize_token_embeddings(len(tokenizer), mean_resizing=False)
            # A token starts as the mean of its relation's phrase.
            table = network.get_input_embeddings().weight
            with torch.no_grad():
                for token, ids in pieces.items():
                    table[tokenizer.convert_tokens_to_ids(token)] = table[ids].mean(0)

    def premises(self, examples: Sequence[Example]) -> list[str]:
        """Return each premise with its links.

        The best come first, so that a cut takes the worst.
        """
        texts = []
        for example in examples:
            links = dict.fromkeys(
                f"{link.premise_text} {relation_token(link.relation, link.forward)} "
                f"{link.hypothesis_text};"
                for link in sorted(example.links, key=lambda link: -link.score)
            )
            texts.append(" ".join([example.premise, *links]))
        return texts
