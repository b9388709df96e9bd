"""What the estimator is trained to lower."""

import torch
from torch import Tensor

from blocks import Example, unpacked
from estimator import CELLS, FREQUENCIES, Blocks, Estimate, Estimator, on_cells, weighted_mean

# In a level's loss, variances under these shares of the whole error do not matter, nor those under the video's
# rounding. A cell's may be far lower, as in the shadows of linear light.
NEGLIGIBLE_SHARE, NEGLIGIBLE_CELL_SHARE = 0.03, 0.002
# Too high a variance at some frequency costs more detail than too low a one leaves noise.
EXCESS_WEIGHT = 0.5
CHROMA_SHARE = 0.5
# A plane is misread where the variance that is put down to a codec is this many times its whole error. Too high a noise
# does not count: a still's is often in doubt, and mending only its high readings would lower them all.
MISREAD_RATIO = 5


def distance(estimate: Tensor, truth: Tensor, negligible: Tensor | float) -> Tensor:
    """About the absolute log of the ratio, which makes the estimate a median where the truth is in doubt."""
    return ((estimate + negligible).log() - (truth + negligible).log()).square().add(0.05**2).sqrt() - 0.05


def rounding_of(blocks: Blocks, whole: Tensor) -> Tensor:
    """It is judged against the picture's own energy and error, so that dim and deep video count like any other."""
    return (weighted_mean(blocks.log_energies.exp(), blocks.presence) / 4).minimum(whole + 1e-4).clamp(1e-9, 0.05)


def losses(estimate: Estimate, planes: Tensor, truth: Tensor) -> Tensor:
    """Of the cells, the noise's level, the codec's, their sum, the spectrum and the correlation."""
    blocks, true_cells = unpacked(planes)
    (true_noise, true_codec, true_correlation), true_spectrum = truth[..., :3].unbind(-1), truth[..., 3:]
    rounding = rounding_of(blocks, true_noise + true_codec)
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


def anchored(anchor: Estimator, clip: Example) -> Example:
    """The clip with the anchor's estimates as its truth, but for the planes that it misreads.

    Training on such clips mends those misreadings, and moves the rest far less than the truth's noisy gradient does.
    """
    luma, chroma, windows, truth = (part[None].clone() for part in clip)
    with torch.no_grad():
        estimates = anchor(unpacked(luma)[0], unpacked(chroma)[0], windows)
    for estimate, planes, true in zip(estimates, (luma, chroma), truth.split([1, 2], 2), strict=True):
        blocks, true_cells = unpacked(planes)
        cells, codec = estimate.cells.exp(), estimate.log_codec.exp()
        whole = true[..., :2].sum(-1)
        is_kept = codec < MISREAD_RATIO * (whole + rounding_of(blocks, whole))
        levels = torch.stack([weighted_mean(cells, blocks.presence), codec, estimate.correlation], -1)
        true[:] = torch.where(is_kept[..., None], torch.cat([levels, estimate.spectrum.softmax(-1)], -1), true)
        planes[..., -1] = torch.where(on_cells(is_kept), estimate.cells, true_cells)
    return Example(luma[0], chroma[0], windows[0], truth[0])
