"""The refiner's U-Net, as `unet.hpp` describes it, and the use of its output, as in `refiner_output.hpp`."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from weights_file import Kind, Layer, StoredNetwork

# The channels of `refiner_features.hpp`.
SITE_LUMA = 4
SITE_VALUES = 6
NEIGHBORS = 6
REMOVED = SITE_VALUES
ALIGNED = REMOVED + SITE_VALUES
TRUST = ALIGNED + 2 * NEIGHBORS * SITE_VALUES
CODEC_SHARE = TRUST + NEIGHBORS + 1
NOISE = CODEC_SHARE + 1
FEATURES = NOISE + 4
LEAST_VARIANCE = 0.01
# The numbers of `refiner_output.hpp`.
CORRECTION_GAIN, SHARE_GAIN = 0.5, 0.25
FURTHEST_LUMA, FOREIGN_LUMA = 3.5, 7
HALF_SILENT_VARIANCE = HALF_SILENT_ENERGY = 0.02
OUTPUTS = SITE_VALUES + 2 * (1 + 2 * NEIGHBORS)

Level = tuple[int, int]  # Its channels and its residual pairs.
SIZES = {"small": ((32, 1), (64, 1), (96, 1), (128, 1)), "large": ((64, 1), (96, 2), (128, 2), (192, 2))}


class Pair(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.rectified, self.residual = (nn.Conv2d(width, width, 3, padding=1) for _ in range(2))
        self.residual.weight.data /= 4

    def forward(self, x: Tensor) -> Tensor:
        return x + self.residual(self.rectified(x).relu())


class Descent(nn.Module):
    """Adds what the levels below find."""

    def __init__(self, width: int, below: Sequence[Level]) -> None:
        super().__init__()
        self.down = nn.Conv2d(width, below[0][0], 2, stride=2)
        self.level = level(below)
        self.up = nn.Conv2d(below[0][0], 4 * width, 1)

    def forward(self, x: Tensor) -> Tensor:
        squares = self.up(self.level(self.down(x))).permute(0, 2, 3, 1).unflatten(3, (2, 2, -1))
        return x + squares.transpose(2, 3).flatten(3, 4).flatten(1, 2).permute(0, 3, 1, 2)


def level(levels: Sequence[Level]) -> nn.Sequential:
    (width, pairs), *below = levels
    layers: list[nn.Module] = [Pair(width) for _ in range(pairs)]
    if below:
        layers += [Descent(width, below), *(Pair(width) for _ in range(pairs))]
    return nn.Sequential(*layers)


class Refiner(StoredNetwork):
    purpose = "refiner"

    def __init__(self, levels: Sequence[Level]) -> None:
        super().__init__()
        self.stem = nn.Conv2d(FEATURES, levels[0][0], 3, padding=1)
        self.body = level(levels)
        self.head = nn.Conv2d(levels[0][0], OUTPUTS, 3, padding=1)
        # It starts by changing almost nothing.
        self.head.weight.data /= 50
        for part in self.head.parameters():
            part.data *= part.dim() > 1

    def layers(self) -> list[Layer]:
        """The body registers each convolution in the order in which it runs, under the name of its kind."""
        named = [(name.split(".")[-1], module) for name, module in self.body.named_modules()]
        body = [Layer(Kind[name.upper()], module) for name, module in named if isinstance(module, nn.Conv2d)]
        return [Layer(Kind.SQUARE, self.stem), *body, Layer(Kind.SQUARE, self.head)]

    def forward(self, features: Tensor) -> Tensor:
        """From (batch, rows, columns, FEATURES) to what is added to each site's values, in the site's units."""
        with torch.autocast(features.device.type, torch.bfloat16, features.is_cuda, cache_enabled=False):
            inputs = features.permute(0, 3, 1, 2).to(torch.bfloat16 if features.is_cuda else torch.float32)
            outputs = self.head(self.body(self.stem(inputs)))
        return mixed(features.float(), outputs.permute(0, 2, 3, 1).float())


def apparent_variances(features: Tensor) -> Tensor:
    """Of luma and of chroma, at each site."""
    return (torch.exp(4 * features[..., NOISE : NOISE + 2].float()) - LEAST_VARIANCE).clamp(0)


def for_site_values(parts: Tensor) -> Tensor:
    """From a value for luma and one for chroma to one for each of a site's values."""
    return torch.cat([parts[..., :1]] * SITE_LUMA + [parts[..., 1:]] * (SITE_VALUES - SITE_LUMA), -1)


def mixed(features: Tensor, outputs: Tensor) -> Tensor:
    pictures, variances = features[..., :TRUST].unflatten(-1, (-1, SITE_VALUES)), apparent_variances(features)
    parts = []
    for part, values in enumerate((slice(0, SITE_LUMA), slice(SITE_LUMA, SITE_VALUES))):
        shares = outputs[..., SITE_VALUES + part :: 2, None]
        counted, own = pictures[..., 1:, values], pictures[..., 1:2, values]
        energy = pictures[..., values].square().sum((-2, -1))[..., None]
        if part == 0:
            furthest = (FOREIGN_LUMA - counted.abs()).clamp(0, FURTHEST_LUMA)
            counted = counted.clamp(own - furthest, own + furthest)
            energy = energy + HALF_SILENT_ENERGY * features[..., CODEC_SHARE, None].square()
        sums = CORRECTION_GAIN * outputs[..., values] + SHARE_GAIN * (shares * counted).sum(-2)
        variance = variances[..., part, None]
        parts.append(sums * (variance / (variance + HALF_SILENT_VARIANCE) * energy / (energy + HALF_SILENT_ENERGY)))
    return torch.cat(parts, -1)
