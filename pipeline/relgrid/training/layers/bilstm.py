"""A BiLSTM and a pooling that padding cannot reach."""

import torch
from torch import Tensor, nn


class BiLSTM(nn.Module):
    """Reverses each text in place for the backward pass. On a CPU, packing is far slower."""

    def __init__(self, input_size: int, size: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            nn.ModuleList(nn.LSTM(width, size, batch_first=True) for _ in range(2))
            for width in [input_size] + [2 * size] * (layers - 1)
        )
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """Return [B, words, 2 * size] from [B, words, input_size] and a mask, padded at the end."""
        places = torch.arange(mask.shape[1], device=mask.device)
        mirrored = torch.where(mask, mask.sum(1, keepdim=True) - 1 - places, places)[..., None]

        def mirror(values: Tensor) -> Tensor:
            return values.gather(1, mirrored.expand_as(values))

        # cuDNN's LSTM may be cast to float16 even under bfloat16, where no loss is scaled.
        with torch.autocast("cuda", enabled=False):
            for number, layer in enumerate(self.layers):
                ahead, back = layer.children()
                states = (self.dropout(states) if number else states).float()
                states = torch.cat([ahead(states)[0], mirror(back(mirror(states))[0])], -1)
        return states


def mean_and_max(states: Tensor, mask: Tensor) -> Tensor:
    """Pool [B, words, size] into [B, 2 * size], which is 0 for a text without words."""
    kept = mask[..., None]
    return torch.cat([(states * kept).sum(1) / kept.sum(1).clamp(min=1), highest(states, mask)], -1)


def highest(states: Tensor, mask: Tensor) -> Tensor:
    kept = mask[..., None]
    return states.masked_fill(~kept, torch.finfo(states.dtype).min).max(1).values * kept.any(1)
