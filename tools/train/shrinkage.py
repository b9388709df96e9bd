"""The shrinkage network, as `kernels/nl4d/shrinkage.hpp` describes it."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from weights_file import Kind, Layer, StoredNetwork

VALUES = 512
CONTEXT = 32
HIDDEN = 128
OUTPUTS = VALUES + 16
ENERGY_CENTER = 0.3
MAX_WEIGHT = 64
MOST_REMOVED = 5  # Standard deviations. Training leaves this guard off, since it would hide gradients.


def neighbor_sums(bands: Tensor) -> Tensor:
    padded = functional.pad(bands.unflatten(-1, (8, 8)), (1, 1, 1, 1))
    return (padded[..., :-2, 1:-1] + padded[..., 2:, 1:-1] + padded[..., 1:-1, :-2] + padded[..., 1:-1, 2:]).flatten(-2)


class Network(StoredNetwork):
    purpose = "shrinkage"

    def __init__(self) -> None:
        super().__init__()
        self.input = nn.Linear(VALUES + CONTEXT, HIDDEN)
        self.residual = nn.Linear(HIDDEN, HIDDEN)
        self.output = nn.Linear(HIDDEN, OUTPUTS)
        self.local = nn.Linear(5, 8)  # Each band has its own row.
        # It starts as a soft threshold on a coefficient's energy and its neighbours'.
        self.local.weight.data[:] = torch.tensor([0.7, 0.7, 0, 0, 0])
        nn.init.zeros_(self.local.bias)
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)
        nn.init.constant_(self.output.bias[:VALUES], -2.5)
        self.neighbor_shares = 1 / neighbor_sums(torch.ones(64))

    def forward(self, coefficients: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        """A gain for each coefficient, and a whole-numbered weight for each member."""
        energy = torch.log1p(coefficients * coefficients / 2)
        hidden = functional.relu(self.input(torch.cat([energy.flatten(1) - ENERGY_CENTER, context], 1)))
        outputs = self.output(hidden + functional.relu(self.residual(hidden)))
        neighbors = neighbor_sums(energy) * self.neighbor_shares
        logits = outputs[:, :VALUES].view_as(energy) + self.local.bias[:, None]
        for index, term in enumerate((energy, neighbors, energy[:, :1], neighbors[:, :1], energy[:, 1:].mean(1, True))):
            logits = logits + self.local.weight[:, index, None] * term
        weights = torch.exp(math.log(MAX_WEIGHT) * torch.sigmoid(outputs[:, VALUES : VALUES + 8]))
        gains = torch.sigmoid(logits)
        if not self.training:
            gains = gains.maximum(1 - MOST_REMOVED / coefficients.abs())
        return gains, weights + (weights.round() - weights).detach()

    def layers(self) -> list[Layer]:
        return [Layer(Kind.DENSE, module) for module in (self.input, self.residual, self.output, self.local)]
