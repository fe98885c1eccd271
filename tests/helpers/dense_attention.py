"""The knowledge attention's formulas with a dense R, as a reference."""

import torch


def random_batch(p_lengths, h_lengths, links, vector_size):
    """Links in random cells, so some share a cell and some a vector."""
    p_lengths, h_lengths = torch.tensor(p_lengths), torch.tensor(h_lengths)
    example = torch.arange(len(p_lengths)).repeat(links)
    places = [(torch.rand(len(example)) * n[example]).long() for n in (p_lengths, h_lengths)]
    return {
        "premise_mask": torch.arange(max(p_lengths)) < p_lengths[:, None],
        "hypothesis_mask": torch.arange(max(h_lengths)) < h_lengths[:, None],
        "link_index": torch.stack([example, *places], 1),
        "link_vectors": torch.randn(len(example), vector_size),
        "link_vector_index": torch.randint(max(1, len(example)), (len(example),)),
    }


def dense_links(batch):
    """A [B, P, H] and R [B, P, H, D]."""
    cells = batch["link_index"].unbind(1)
    vectors = batch["link_vectors"][batch["link_vector_index"]]
    counts = vectors.new_zeros(*batch["premise_mask"].shape, batch["hypothesis_mask"].shape[1])
    counts.index_put_(cells, vectors.new_ones(len(vectors)), accumulate=True)
    sums = vectors.new_zeros(*counts.shape, vectors.shape[1]).index_put(cells, vectors, True)
    return counts.clamp(max=1), sums / counts.clamp(min=1)[..., None]


def dense_attention(layer, p, h, batch, a, r):
    """The layer's formulas as they are written, with its weights."""
    bias = r @ layer.link_bias.weight.T + a[..., None] * layer.link_bias.bias
    results = []
    for own, other, mask, grid in (
        (p, h, batch["hypothesis_mask"], "ij"),
        (h, p, batch["premise_mask"], "ji"),
    ):
        query = layer.query_key_value(own).chunk(3, -1)[0]
        _, key, value = layer.query_key_value(other).chunk(3, -1)
        query, key, value = (x.unflatten(-1, (layer.heads, -1)) for x in (query, key, value))
        scores = torch.einsum("bind,bjnd->bnij", query, key) / query.shape[-1] ** 0.5
        scores = scores + torch.einsum(f"b{grid}n->bnij", bias)
        weights = scores.masked_fill(~mask[:, None, None], -torch.inf).softmax(-1)
        context = layer.output(torch.einsum("bnij,bjnd->bind", weights, value).flatten(2))
        knowledge = torch.einsum(f"bij,b{grid}d->bid", weights.mean(1), r)
        results.append((context, layer.pooling.project(knowledge), weights))
    return results
