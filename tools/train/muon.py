"""The Muon optimiser (Jordan and others, 2024): momentum, with each layer's update made nearly orthogonal."""

from collections import defaultdict

import torch
from torch import Tensor

MOMENTUM = 0.95
WEIGHT_DECAY = 0.02
# The published coefficients of the Newton-Schulz iteration x <- a x + b (x x') x + c (x x')^2 x.
A, B, C = 3.4445, -4.775, 2.0315


def orthogonalized(matrices: Tensor) -> Tensor:
    """A batch of matrices with their singular values brought to about 1."""
    rows, columns = matrices.shape[1:]
    if rows > columns:
        return orthogonalized(matrices.mT).mT * (rows / columns) ** 0.5
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    x = x.bfloat16() if x.is_cuda else x
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=B, alpha=C), x, beta=A)
    return x.float()


class Muon:
    """Layers of one shape are updated together, which saves launches. A step can be captured in a CUDA graph."""

    def __init__(self, weights: list[Tensor]) -> None:
        by_shape = defaultdict(list)
        for weight in weights:
            by_shape[weight.shape].append(weight)
        self.groups = [(group, group[0].new_zeros(len(group), *group[0].shape)) for group in by_shape.values()]

    def step(self, rate: Tensor) -> None:
        for group, momentum in self.groups:
            gradient = torch.stack([weight.grad for weight in group if weight.grad is not None])
            momentum.lerp_(gradient, 1 - MOMENTUM)
            update = orthogonalized(gradient.lerp(momentum, MOMENTUM).flatten(2)).reshape(momentum.shape)
            update = update.add(torch.stack([weight.data for weight in group]), alpha=WEIGHT_DECAY) * rate
            for weight, change in zip(group, update, strict=True):
                weight.data.sub_(change)
