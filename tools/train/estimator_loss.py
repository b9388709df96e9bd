"""What the estimator is trained to lower."""

import torch
from torch import Tensor

from blocks import Example, unpacked
from estimator import CELLS, FREQUENCIES, Estimate, Estimator, on_cells, weighted_mean

# In a level's loss, variances under these shares of the whole error do not matter, nor those under the rounding of
# 8-bit video. A cell's may be far lower, as in the shadows of linear light.
NEGLIGIBLE_SHARE, NEGLIGIBLE_CELL_SHARE = 0.03, 0.002
# Too high a variance at some frequency costs more detail than too low a one leaves noise.
EXCESS_WEIGHT = 0.5
CHROMA_SHARE = 0.5


def distance(estimate: Tensor, truth: Tensor, negligible: Tensor | float) -> Tensor:
    """About the absolute log of the ratio, which makes the estimate a median where the truth is in doubt."""
    return ((estimate + negligible).log() - (truth + negligible).log()).square().add(0.05**2).sqrt() - 0.05


def losses(estimate: Estimate, planes: Tensor, truth: Tensor) -> Tensor:
    """Of the cells, the noise's level, the codec's, their sum, the spectrum and the correlation."""
    blocks, true_cells = unpacked(planes)
    (true_noise, true_codec, true_correlation), true_spectrum = truth[..., :3].unbind(-1), truth[..., 3:]
    # Rounding is judged against the picture's own energy, so that dim video counts like any other.
    rounding = (weighted_mean(blocks.log_energies.exp(), blocks.presence) / 4).clamp(1e-9, 0.05)
    negligible = rounding + NEGLIGIBLE_SHARE * (true_noise + true_codec)
    cells, codec = estimate.cells.clamp(-30, 15).exp(), estimate.log_codec.clamp(-30, 15).exp()
    noise = weighted_mean(cells, blocks.presence)
    for_cells = on_cells(rounding / 8 + NEGLIGIBLE_CELL_SHARE * true_noise + NEGLIGIBLE_SHARE * true_codec)
    spectrum = estimate.spectrum.softmax(-1) * FREQUENCIES
    true_spectrum = true_spectrum / (true_spectrum.mean(-1, keepdim=True) + 1e-12)
    is_excess = spectrum > true_spectrum
    terms = [
        weighted_mean(distance(cells, true_cells.exp(), for_cells), blocks.presence),
        distance(noise, true_noise, negligible) / 2,
        distance(codec, true_codec, negligible) / 2,
        distance(noise + codec, true_noise + true_codec, rounding),
        (distance(spectrum, true_spectrum, 0.004) * (1 + true_spectrum / 2 + EXCESS_WEIGHT * is_excess)).mean(-1),
        (estimate.correlation - true_correlation).abs(),
    ]
    # A short clip counts for more than its few frames.
    is_shown = blocks.presence.amax(CELLS)
    weights = is_shown * torch.rsqrt(is_shown.sum(1, keepdim=True).clamp(1))
    return (torch.stack(terms) * weights).sum((1, 2, 3)) / weights.sum().clamp(1)


def loss_of(network: Estimator, batch: Example) -> tuple[Tensor, Tensor]:
    luma, chroma = network(unpacked(batch.luma)[0], unpacked(batch.chroma)[0], batch.windows)
    of_luma = losses(luma, batch.luma, batch.truth[:, :, :1])
    return of_luma.sum() + CHROMA_SHARE * losses(chroma, batch.chroma, batch.truth[:, :, 1:]).sum(), of_luma
