"""The estimator of noise and of a codec's error, as in `noise_measure.hpp` and `noise_window.hpp`."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from weights_file import Kind, Layer, StoredNetwork

FEATURES, FREQUENCIES, TRAITS, HIDDEN, KNOTS = 64, 64, 16, 48, 14
SUMMARY, SURROUNDINGS, COMPARISON, VERDICT = 2 * TRAITS + 6, 2 * TRAITS + 12, 3 * TRAITS + 8, TRAITS + 8
ROUNDS = 2
TINY = 1e-20
CELLS = (-2, -1)  # The axes of a grid.


class Blocks(NamedTuple):
    """The blocks of some planes, each (planes, rows, columns). Cells beyond a plane's grid are zeros."""

    features: Tensor  # With one more axis, as is the next.
    magnitudes: Tensor
    log_energies: Tensor
    knots: Tensor  # Where the block's brightness lies on the curve.
    presence: Tensor  # 0 for a blank block.
    is_cell: Tensor


class Verdicts(NamedTuple):
    traits: Tensor
    noise_levels: Tensor
    noise_weights: Tensor
    codec_levels: Tensor
    codec_weights: Tensor


class Measurement(NamedTuple):
    is_shown: Tensor  # Whether any block is not blank.
    noise_level: Tensor
    codec_level: Tensor
    traits: Tensor
    spectrum: Tensor
    curve: Tensor


class Estimate(NamedTuple):
    """Logarithms of variances, but for the correlation."""

    cells: Tensor  # The noise at each block.
    codec_level: Tensor
    spectrum: Tensor
    correlation: Tensor


def squashed(values: Tensor) -> Tensor:
    return values * torch.rsqrt(1 + values.square() / 9)


def on_cells(values: Tensor) -> Tensor:
    return values[..., None, None]


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum(CELLS) / (weights.sum(CELLS) + TINY)


def curve_at(curve: Tensor, blocks_knots: Tensor) -> Tensor:
    shares = (1 - (blocks_knots[..., None] - torch.arange(KNOTS, device=curve.device)).abs()).clamp(0)
    return (shares * curve[..., None, None, :]).sum(-1)


def local_sum(values: Tensor, radius: int) -> Tensor:
    return functional.avg_pool2d(values, 2 * radius + 1, 1, radius, divisor_override=1)


def record(verdict: Tensor, level: Tensor, presence: Tensor) -> Verdicts:
    steps = 5 * squashed(verdict[..., TRAITS : TRAITS + 4 : 2] / 3) + level[..., None]
    weights = torch.exp(2 * squashed(verdict[..., TRAITS + 1 : TRAITS + 4 : 2])) * presence[..., None]
    traits = squashed(verdict[..., :TRAITS]) * presence[..., None]
    return Verdicts(traits, steps[..., 0], weights[..., 0], steps[..., 1], weights[..., 1])


def summarize(verdicts: Verdicts, blocks: Blocks) -> tuple[Tensor, Tensor, Tensor]:
    """The summary, and the typical levels of noise and of the codec's error."""
    count = blocks.presence.sum(CELLS).clamp(1)
    noise_weight, codec_weight = (w.sum(CELLS) + TINY for w in (verdicts.noise_weights, verdicts.codec_weights))
    noise = weighted_mean(verdicts.noise_levels, verdicts.noise_weights)
    codec = weighted_mean(verdicts.codec_levels, verdicts.codec_weights)
    shares = torch.stack([blocks.presence / on_cells(count), verdicts.noise_weights / on_cells(noise_weight)], 1)
    rest = [
        (noise_weight / count).clamp(1e-4).log() / 3,
        (codec_weight / count).clamp(1e-4).log() / 3,
        squashed((codec - noise) / 2),
        count / blocks.is_cell.sum(CELLS).clamp(1),
        3 * torch.rsqrt(count + 2),
        weighted_mean(squashed(verdicts.noise_levels - on_cells(noise)).abs(), verdicts.noise_weights),
    ]
    means = shares.flatten(2) @ verdicts.traits.flatten(1, 2)
    return torch.cat([means.flatten(1), torch.stack(rest, 1)], 1), noise, codec


def fitted_curve(levels: Tensor, weights: Tensor, knots: Tensor) -> Tensor:
    x = knots.flatten(1)[:, None] - torch.arange(KNOTS, device=knots.device)[:, None]
    kernel = (1 + x.square()).pow(-2)
    both = torch.stack([weights, weights * levels], -1).flatten(1, 2)
    total, y = (kernel @ both).unbind(-1)
    mean_x, xy = ((kernel * x) @ both).unbind(-1)
    xx = ((kernel * x * x) @ both)[..., 0]
    mean_x, y, xy, xx = (part / (total + TINY) for part in (mean_x, y, xy, xx))
    return y - (xy - mean_x * y) / ((xx - mean_x.square()).clamp(0) + 0.2) * mean_x.clamp(-2, 2)


class Round(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.from_summary, self.curve_share = nn.Linear(SUMMARY, HIDDEN), nn.Linear(HIDDEN, 4)
        self.from_surroundings, self.to_verdict = nn.Linear(SURROUNDINGS, HIDDEN), nn.Linear(HIDDEN, VERDICT)

    def forward(self, before: Verdicts, blocks: Blocks) -> tuple[Verdicts, Tensor, Tensor]:
        """The new verdicts, the curve, and the map."""
        summary, noise, codec = summarize(before, blocks)
        biases = self.from_summary(summary)
        levels = before.noise_levels - on_cells(noise)
        share = torch.sigmoid(self.curve_share(biases.relu())[:, :1] + 2)
        curve = share * fitted_curve(levels, before.noise_weights, blocks.knots)
        on_curve = curve_at(curve, blocks.knots) * blocks.presence
        own = (levels - on_curve) * blocks.presence
        mean_weight = before.noise_weights.sum(CELLS) / blocks.presence.sum(CELLS).clamp(1)
        weights = before.noise_weights / on_cells(mean_weight + 1e-6)

        both = torch.stack([weights, weights * own], 1)
        near, wide = local_sum(both, 1), local_sum(both, 3)
        near_weight, wide_weight = near[:, 0] + 0.02, wide[:, 0] + 0.02
        near_mean = near[:, 1] / near_weight
        others = functional.pad(torch.stack([weights, own], 1), (3, 3, 3, 3)).unfold(2, 7, 1).unfold(3, 7, 1)
        likeness = others[:, 0] / (1 + (others[:, 1] - on_cells(near_mean)).square()).square()
        alike_weight = likeness.sum(CELLS) + 0.02
        alike_mean = (likeness * others[:, 1]).sum(CELLS) / alike_weight
        choices = torch.stack([own, near_mean, alike_mean, wide[:, 1] / wide_weight], -1)
        codec_levels = (before.codec_levels - on_cells(codec)) / 2 * blocks.presence
        inputs = [
            before.traits,
            local_sum(before.traits.permute(0, 3, 1, 2), 1).permute(0, 2, 3, 1) / 9,
            squashed(torch.cat([choices, torch.stack([on_curve, own + on_curve, codec_levels], -1)], -1)),
            torch.stack([weights + 0.02, near_weight / 9, alike_weight / 49, wide_weight / 49], -1).log() / 3,
            blocks.presence[..., None],
        ]
        verdict = self.to_verdict((self.from_surroundings(torch.cat(inputs, -1)) + biases[:, None, None]).relu())
        odds = torch.exp(3 * squashed(verdict[..., TRAITS + 4 :] / 2))
        chosen = (odds * choices).sum(-1) / (1 + odds.sum(-1))
        after = record(verdict, on_cells(noise) + on_curve + chosen, blocks.presence)
        return after, curve, after.noise_levels - on_curve


class Estimator(StoredNetwork):
    purpose = "estimator"

    def __init__(self) -> None:
        super().__init__()
        self.from_features, self.block_hidden = nn.Linear(FEATURES, HIDDEN), nn.Linear(HIDDEN, HIDDEN)
        self.to_verdict = nn.Linear(HIDDEN, VERDICT)
        self.rounds = nn.ModuleList(Round() for _ in range(ROUNDS))
        self.from_spectra = nn.Linear(SUMMARY + 2 * FREQUENCIES, 64)
        self.to_figures = nn.Linear(64, FREQUENCIES + TRAITS + 4)
        self.from_comparison, self.to_pooling = nn.Linear(COMPARISON, HIDDEN), nn.Linear(HIDDEN, 8)

    def layers(self) -> list[Layer]:
        return [Layer(Kind.DENSE, module) for module in self.modules() if isinstance(module, nn.Linear)]

    def measure(self, blocks: Blocks) -> tuple[Measurement, Tensor]:
        """Of each plane on its own. The map comes apart, since its size depends on the plane."""
        verdict = self.to_verdict(self.block_hidden(self.from_features(blocks.features).relu()).relu())
        verdicts = record(verdict, blocks.log_energies, blocks.presence)
        for judge in self.rounds:
            verdicts, curve, cells = judge(verdicts, blocks)
        summary, noise, codec = summarize(verdicts, blocks)
        weights = verdicts.noise_weights.flatten(1)[:, None]
        spectra = (weights / (weights.sum(2, keepdim=True) + TINY) @ blocks.magnitudes.flatten(1, 2) + 0.01)[:, 0].log()
        outputs = self.to_figures(self.from_spectra(torch.cat([summary, spectra], 1)).relu())
        steps, traits, share = outputs[:, : FREQUENCIES + TRAITS + 1].split([FREQUENCIES, TRAITS, 1], 1)
        near, of_sum = spectra.chunk(2, 1)
        of_sum = torch.cat([(of_sum[:, 1:2] + of_sum[:, 8:9]) / 2, of_sum[:, 1:]], 1)
        spectrum = 2 * of_sum.lerp(near, torch.sigmoid(share + 2)) + 3 * squashed(steps / 3)
        is_shown = blocks.presence.amax(CELLS)
        return Measurement(is_shown, noise, codec, squashed(traits), spectrum, curve), cells

    def pooling(self, own: Measurement, partner: Measurement, is_chroma: bool) -> Tensor:
        """From (clips, frames, planes) to what counts in each frame's model: (clips, frames, others, planes, 8)."""
        has_partner, frames = partner.is_shown.expand_as(own.is_shown), own.is_shown.shape[1]
        alone = [
            squashed((own.codec_level - own.noise_level) / 2),
            squashed((partner.noise_level - own.noise_level) / 2) * has_partner,
            squashed((partner.codec_level - own.codec_level) / 2) * has_partner,
            has_partner,
        ]
        is_center = torch.eye(frames, device=has_partner.device)[None, :, :, None, None]
        inputs = [
            own.traits[:, None],
            own.traits[:, :, None],
            (partner.traits * has_partner[..., None])[:, None],
            squashed(2 * (own.noise_level[:, None] - own.noise_level[:, :, None]))[..., None],
            squashed(own.codec_level[:, None] - own.codec_level[:, :, None])[..., None],
            torch.stack(alone, -1)[:, None],
            is_center,
            torch.full_like(is_center, is_chroma),
        ]
        shape = inputs[3].shape[:-1]
        pooling: Tensor = self.to_pooling(
            self.from_comparison(torch.cat([x.expand(*shape, -1) for x in inputs], -1)).relu()
        )
        return pooling

    def forward(self, luma: Blocks, chroma: Blocks, windows: Tensor) -> list[Estimate]:
        """Blocks are (clips, frames, planes, ...). `windows[clip, frame, other]` is 1 where `other` counts."""
        measured = []
        for blocks in (luma, chroma):
            shape = blocks.presence.shape[:3]
            figures, cells = self.measure(Blocks(*(part.flatten(0, 2) for part in blocks)))
            measured.append((Measurement(*(part.unflatten(0, shape) for part in figures)), cells.unflatten(0, shape)))

        estimates = []
        for index, (blocks, (own, cells)) in enumerate(zip((luma, chroma), measured, strict=True)):
            partner = Measurement(*(part[:, :, :1] for part in measured[1 - index][0]))
            outputs = self.pooling(own, partner, index > 0)
            weights = (
                torch.exp(2 * squashed(outputs[..., :2])) * (windows[..., None] * own.is_shown[:, None])[..., None]
            )
            noise_weights, codec_weights = (weights / (weights.sum(2, keepdim=True) + 1e-9)).unbind(-1)
            values = torch.cat([own.spectrum, own.curve, cells.flatten(3)], -1)
            pooled = torch.einsum("cfop,copv->cfpv", noise_weights, values)
            spectrum, curve, pooled_cells = pooled.split([FREQUENCIES, KNOTS, cells[0, 0, 0].numel()], -1)
            step = (noise_weights * squashed(outputs[..., 2])).sum(2)
            on_curve = curve_at(curve.exp(), blocks.knots).log()  # The model's curve holds variances.
            codec = (codec_weights * (own.codec_level[:, None] + 2 * squashed(outputs[..., 3]))).sum(2)
            correlation = (noise_weights * outputs[..., 4]).sum(2)
            estimates.append(
                Estimate(pooled_cells.view_as(cells) + on_cells(step) + on_curve, codec, spectrum, correlation)
            )
        return estimates
