"""The refiner's U-Net, as `unet.hpp` describes it, and the use of its output, as in `kernels/refiner/output.hpp`."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from weights_file import Kind, Layer, StoredNetwork

# The channels of `features.hpp`, which are 8-bit integers.
SITE_LUMA = 4
SITE_VALUES = 6
NEIGHBORS = 6
REMOVED = SITE_VALUES
ALIGNED = REMOVED + SITE_VALUES
TRUST = ALIGNED + 2 * NEIGHBORS * SITE_VALUES
PULL = TRUST + 2
CODEC_SHARE = PULL + 5
NOISE = CODEC_SHARE + 1
GIVEN_SIGMA = NOISE + 2
FEATURES = GIVEN_SIGMA + 2
LEAST_VARIANCE = 0.01
STEPS_PER_UNIT = 16  # For the pictures. The other channels have the activations' steps.
# The numbers of `convolution.hpp`.
ACTIVATION_STEPS, FINE_STEPS = 32, 128
LEAST_WEIGHT_BITS, MOST_WEIGHT_BITS = 5, 14
GATE_OFFSET, LOWEST_GATE, HIGHEST_GATE = 0.5, -1, 2
# The numbers of `tuning.hpp`.
CORRECTION_GAIN, SHARE_GAIN = 0.5, 0.25
FURTHEST_LUMA, FOREIGN_LUMA = 3.5, 7
HALF_SILENT_VARIANCE = HALF_SILENT_ENERGY = 0.02
OUTPUTS = SITE_VALUES + 2 * (1 + 2 * NEIGHBORS)


class Level(NamedTuple):
    channels: int
    pairs_before: int  # The descent to the next level.
    pairs_after: int


SIZES = {
    "small": (Level(32, 0, 1), Level(64, 1, 1), Level(96, 1, 1), Level(128, 1, 0)),
    "large": (Level(64, 1, 1), Level(96, 1, 2), Level(128, 1, 2), Level(192, 2, 0)),
}


def passing(values: Tensor, rounded: Tensor) -> Tensor:
    """The gradient passes straight through the rounding."""
    return values + (rounded - values).detach()


def activations(values: Tensor) -> Tensor:
    """They have 8 bits, so bfloat16 holds them exactly."""
    steps = (values.float() * ACTIVATION_STEPS).clamp(-128, 127)
    rounded = passing(steps, (steps + 0.5).floor()) / ACTIVATION_STEPS
    return rounded.to(torch.bfloat16 if values.is_cuda else torch.float32)


class Convolution(nn.Conv2d):
    """Each sum's weights are rounded to 8 bits, with the finest step that is a power of two and holds them all.

    After `eval`, the biases and the sums are rounded too. On the CPU, that gives the library's very integers.
    """

    def __init__(self, inputs: int, sums: int, side: int, gain: float = 1, is_fine: bool = False) -> None:
        super().__init__(inputs, sums, side, stride=2 if side == 2 else 1, padding=int(side == 3))
        nn.init.normal_(self.weight, 0, gain / (inputs * side * side) ** 0.5)
        self.bias: nn.Parameter = nn.Parameter(torch.zeros(sums))
        self.sum_steps = FINE_STEPS if is_fine else ACTIVATION_STEPS

    def forward(self, x: Tensor) -> Tensor:
        largest = self.weight.detach().abs().amax((1, 2, 3), keepdim=True)
        steps = (127 / largest).log2().floor().clamp(LEAST_WEIGHT_BITS, MOST_WEIGHT_BITS).exp2()
        limited = (self.weight * steps).clamp(-127, 127)
        weight = passing(limited, limited.round()) / steps
        sums = functional.conv2d(x, weight.to(x.dtype), None, self.stride, self.padding).float()
        if self.training:
            return sums + self.bias[:, None, None]
        bias_steps = steps[:, 0] * ACTIVATION_STEPS
        sums += (self.bias[:, None, None] * bias_steps).round() / bias_steps
        return (sums * self.sum_steps + 0.5).floor() / self.sum_steps


def gated(sums: Tensor) -> Tensor:
    """Each value is followed by its gate."""
    values, gates = sums.permute(0, 2, 3, 1).unflatten(3, (-1, 2)).unbind(4)
    return activations(values * (GATE_OFFSET + gates).clamp(LOWEST_GATE, HIGHEST_GATE)).permute(0, 3, 1, 2)


class Stem(nn.Module):
    """Its gates weigh a site's neighbours before they are squeezed into the top level's channels."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gated_point = Convolution(FEATURES, 4 * width, 1, 1.5, is_fine=True)
        self.dense = Convolution(2 * width, width, 1, 1.3)

    def forward(self, x: Tensor) -> Tensor:
        return activations(self.dense(gated(self.gated_point(x))))


class Pair(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.gated_square = Convolution(width, 2 * width, 3, is_fine=True)
        self.residual = Convolution(width, width, 1, 0.3)

    def forward(self, x: Tensor) -> Tensor:
        return activations(x + self.residual(gated(self.gated_square(x))))


class Descent(nn.Module):
    """Adds what the levels below find."""

    def __init__(self, width: int, below: Sequence[Level]) -> None:
        super().__init__()
        self.down = Convolution(width, below[0].channels, 2)
        self.level = level(below)
        self.up = Convolution(below[0].channels, 4 * width, 1, 0.3)

    def forward(self, x: Tensor) -> Tensor:
        squares = self.up(self.level(activations(self.down(x)))).permute(0, 2, 3, 1).unflatten(3, (2, 2, -1))
        return activations(x + squares.transpose(2, 3).flatten(3, 4).flatten(1, 2).permute(0, 3, 1, 2))


def level(levels: Sequence[Level]) -> nn.Sequential:
    (width, before, after), *below = levels
    descent = [Descent(width, below)] if below else []
    return nn.Sequential(*(Pair(width) for _ in range(before)), *descent, *(Pair(width) for _ in range(after)))


class Refiner(StoredNetwork):
    purpose = "refiner"

    def __init__(self, levels: Sequence[Level]) -> None:
        super().__init__()
        self.stem = Stem(levels[0].channels)
        self.body = level(levels)
        # It starts by changing almost nothing.
        self.square = Convolution(levels[0].channels, OUTPUTS, 3, 0.01, is_fine=True)

    def layers(self) -> list[Layer]:
        """Each convolution is registered in the order in which it runs, under the name of its kind."""
        named = [(name.split(".")[-1], module) for name, module in self.named_modules()]
        return [Layer(Kind[name.upper()], module) for name, module in named if isinstance(module, nn.Conv2d)]

    def forward(self, features: Tensor) -> Tensor:
        """From (batch, rows, columns, FEATURES) to what is added to each site's values, in the site's units."""
        inputs = (features / ACTIVATION_STEPS).to(torch.bfloat16 if features.is_cuda else torch.float32)
        outputs = self.square(self.body(self.stem(inputs.permute(0, 3, 1, 2))))
        return mixed(features, outputs.permute(0, 2, 3, 1))


def pictures_of(features: Tensor, first: int = 0, end: int = TRUST) -> Tensor:
    """Those between two channels, in units, as (..., picture, SITE_VALUES)."""
    return (features[..., first:end] / STEPS_PER_UNIT).unflatten(-1, (-1, SITE_VALUES))


def apparent_variances(features: Tensor) -> Tensor:
    """Of luma and of chroma, at each site."""
    return (torch.exp(features[..., NOISE : NOISE + 2] * (4 / ACTIVATION_STEPS)) - LEAST_VARIANCE).clamp(0)


def for_site_values(parts: Tensor) -> Tensor:
    """From a value for luma and one for chroma to one for each of a site's values."""
    return torch.cat([parts[..., :1]] * SITE_LUMA + [parts[..., 1:]] * (SITE_VALUES - SITE_LUMA), -1)


def mixed(features: Tensor, outputs: Tensor) -> Tensor:
    pictures, variances = pictures_of(features), apparent_variances(features)
    parts = []
    for part, values in enumerate((slice(0, SITE_LUMA), slice(SITE_LUMA, SITE_VALUES))):
        shares = outputs[..., SITE_VALUES + part :: 2, None]
        counted, own = pictures[..., 1:, values], pictures[..., 1:2, values]
        energy = pictures[..., values].square().sum((-2, -1))[..., None]
        if part == 0:
            furthest = (FOREIGN_LUMA - counted.abs()).clamp(0, FURTHEST_LUMA)
            counted = counted.clamp(own - furthest, own + furthest)
            energy = energy + HALF_SILENT_ENERGY * (features[..., CODEC_SHARE, None] / ACTIVATION_STEPS).square()
        sums = CORRECTION_GAIN * outputs[..., values] + SHARE_GAIN * (shares * counted).sum(-2)
        variance = variances[..., part, None]
        parts.append(sums * (variance / (variance + HALF_SILENT_VARIANCE) * energy / (energy + HALF_SILENT_ENERGY)))
    return torch.cat(parts, -1)
