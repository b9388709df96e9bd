"""The product's groups and noise model for a clip, and the transforms between samples and coefficients."""

import ctypes
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from footage import SAMPLES_PER_LEVEL

WINDOW = (1.0, 3, 4, 4, 4, 4, 3, 1)
RECORD = np.dtype(
    [
        ("offsets", "i4", 8),
        ("band_variances", "f4", 8),
        ("light_gains", "f4", 8),
        ("light_offsets", "f4", 8),
        ("context", "f4", 32),
        ("stride", "i4"),
        ("spectrum", "i4"),
        ("phases_x", "u1", 8),
        ("phases_y", "u1", 8),
        ("is_written", "u1", 8),
    ]
)


@dataclass
class Clip:
    """Samples run through all Y planes, then U, then V. From `offsets` on, each field has a row for each group."""

    noisy: Tensor
    target: Tensor
    luma_samples: Tensor
    spectra: Tensor
    offsets: Tensor
    band_variances: Tensor
    light_gains: Tensor
    light_offsets: Tensor
    context: Tensor
    stride: Tensor
    spectrum: Tensor
    phases_x: Tensor
    phases_y: Tensor
    is_written: Tensor


def padded(clip: Clip, like: Clip) -> Clip:
    """The same clip with the shapes of a larger one. The groups that are added write nothing."""

    def grown(name: str) -> Tensor:
        values: Tensor = getattr(clip, name)
        return torch.cat([values, values.new_zeros(len(getattr(like, name)) - len(values), *values.shape[1:])])

    return Clip(**{field.name: grown(field.name) for field in fields(Clip)})


def joined(clips: list[Clip]) -> Clip:
    """One clip that holds several of equal shapes, to be filtered in one go."""
    parts = {field.name: [getattr(clip, field.name) for clip in clips] for field in fields(Clip)}
    for name, table in (("offsets", "noisy"), ("spectrum", "spectra")):
        parts[name] = [part + index * len(parts[table][0]) for index, part in enumerate(parts[name])]
    return Clip(**{name: torch.cat(tensors) for name, tensors in parts.items()})


def haar_matrix() -> Tensor:
    halves = [torch.kron(torch.eye(parts), torch.tensor([[1.0, -1]])) for parts in (1, 2, 4)]
    rows = [torch.ones(1, 8), *(half.repeat_interleave(8 // half.shape[1], 1) for half in halves)]
    return torch.nn.functional.normalize(torch.cat(rows))


class Tap:
    """The library that the `avdenoise_tap` target builds. Any number of threads may use it at once."""

    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(path.resolve()))
        bases = np.zeros((5, 8, 8), np.float32)
        self.library.avdenoise_bases(bases.ctypes)
        self.bases = torch.as_tensor(bases)
        self.haar = haar_matrix()
        self.window = torch.outer(torch.tensor(WINDOW), torch.tensor(WINDOW))

    def clip(self, target: list[Tensor], noisy: list[Tensor]) -> Clip | None:
        """Nothing where the product takes a frame for a repeat."""
        frames, height, width = noisy[0].shape
        levels, truth = (torch.cat([plane.flatten() for plane in planes]) for planes in (noisy, target))
        samples = (levels * SAMPLES_PER_LEVEL).int().cpu().numpy().astype(np.uint16)
        records = np.empty(len(samples) // 16, RECORD)  # The densest grid has a step of 4.
        spectra = np.empty((3 * frames, 64), np.float32)
        arguments = (width, height, frames, records.ctypes, len(records), spectra.ctypes)
        count = self.library.avdenoise_groups(samples.ctypes, *arguments)
        if not 0 < count <= len(records):
            return None
        columns = {name: records[name][:count].copy() for name in RECORD.fields or ()}
        columns |= {"spectra": spectra, "luma_samples": np.array([noisy[0].numel()])}
        return Clip(levels, truth, **{name: torch.as_tensor(a, device=levels.device) for name, a in columns.items()})


def product(left: Tensor, right: Tensor) -> Tensor:
    """Of many small matrices, in a form that the compiler fuses with its neighbours."""
    return (left[..., :, :, None] * right[..., None, :, :]).sum(-2)


class Transform:
    """A clip's groups as coefficients over their standard deviations, of shape (groups, 8 bands, 64), and back."""

    def __init__(self, clip: Clip, tap: Tap) -> None:
        self.clip, self.tap = clip, tap
        steps = torch.arange(8, device=clip.noisy.device)
        self.indices = clip.offsets[:, :, None, None] + steps[:, None] * clip.stride[:, None, None, None] + steps
        self.across, self.down = tap.bases[clip.phases_x.long()], tap.bases[clip.phases_y.long()]
        variances = clip.band_variances[:, :, None] * clip.spectra[clip.spectrum][:, None]
        self.deviations = variances.clamp(1e-12).sqrt()
        self.light_gains = clip.light_gains.clamp(0.1)[:, :, None, None]  # Padding has gains of 0.
        patches = clip.noisy[self.indices] * self.light_gains + clip.light_offsets[:, :, None, None]
        patches = product(product(self.down, patches - patches[:, :1, :1, :1]), self.across.mT)
        is_changed = (steps[:, None] > 0) | (torch.arange(64, device=steps.device) > 0)  # The group's mean is not.
        self.coefficients = product(tap.haar, patches.flatten(2)) * is_changed / self.deviations

    def aggregate(self, gains: Tensor, weights: Tensor) -> Tensor:
        """The filtered samples, given a gain for each coefficient and a weight for each member."""
        removed = product(self.tap.haar.T, (gains - 1) * (self.coefficients * self.deviations))
        patches = product(product(self.down.mT, removed.unflatten(2, (8, 8))), self.across) / self.light_gains
        spread = (weights * self.clip.is_written)[:, :, None, None] * self.tap.window
        zeros, indices = torch.zeros_like(self.clip.noisy), self.indices.flatten()
        sums = zeros.index_add(0, indices, (patches * spread).flatten())
        return self.clip.noisy + sums / zeros.index_add(0, indices, spread.flatten()).clamp(1)
