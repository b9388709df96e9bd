#!/usr/bin/env python3
"""Trains the shrinkage network on generated video, and writes its weights and the outputs that the tests expect."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import torch._inductor.config
from torch import Tensor

import dataset
import noises
from groups import SAMPLES_PER_LEVEL, Clip, Tap, Transform, joined
from network import Network
from scenes import SceneMaker

ROOT = Path(__file__).resolve().parents[2]
# Errors below this mean square are under the rounding of 8-bit video, and are not worth chasing.
NEGLIGIBLE_ERROR = 0.05
CHROMA_SHARE = 0.3
# Frames, height and width of the recorded clip. `tests/library/filters/nl4d/network_test.cpp` has the same.
RECORDED_SHAPE = (9, 32, 48)


def filtered(network: Network, clip: Clip, tap: Tap) -> Tensor:
    transform = Transform(clip, tap)
    return transform.aggregate(*network(transform.coefficients, clip.context))


def loss(network: Network, batch: Clip, tap: Tap) -> Tensor:
    """The log of each clip's squared error after aggregation, so that a dB counts alike at every noise level."""
    luma_samples = batch.luma_samples
    errors = ((filtered(network, batch, tap) - batch.target) ** 2).view(len(luma_samples), -1)
    luma = (errors * (torch.arange(errors.shape[1], device=errors.device) < luma_samples[:, None])).sum(1)
    chroma = 2 * (errors.sum(1) - luma)
    luma_loss, chroma_loss = ((error / luma_samples + NEGLIGIBLE_ERROR).log() for error in (luma, chroma))
    return (luma_loss + CHROMA_SHARE * chroma_loss).mean()


def fit(network: Network, next_batch: Callable[[], Clip], tap: Tap, steps: int) -> None:
    is_gpu = tap.bases.is_cuda
    torch.backends.cuda.matmul.allow_tf32 = True
    torch._inductor.config.unroll_reductions_threshold = 9  # Lets the 8x8 products fuse.
    compiled = torch.compile(loss, dynamic=False, fullgraph=True, disable=not is_gpu)
    groups = [
        {"params": [part for part in network.parameters() if (part.dim() == 2) == is_matrix], "lr": rate}
        for is_matrix, rate in ((True, 2e-3), (False, 1e-2))
    ]
    optimizer = torch.optim.Adam(groups, betas=(0.9, 0.99), fused=is_gpu)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min(1, (step + 1) / 100) * (1 - step / steps))
    started, recent = time.monotonic(), []
    for step in range(1, steps + 1):
        optimizer.zero_grad()
        value = compiled(network, next_batch(), tap)
        torch.autograd.backward(value)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.3)
        optimizer.step()
        schedule.step()
        recent.append(value.detach())
        if step % 2000 == 0 or step == steps:
            print(f"step {step}: loss {torch.stack(recent).mean():.4f} after {time.monotonic() - started:.0f} s")
            recent.clear()
    torch.backends.cuda.matmul.allow_tf32 = False


def record(network: Network, scenes: SceneMaker, tap: Tap) -> bytes:
    """A small noisy clip and then its filtered form, as 16-bit samples."""
    clean = scenes.video(*RECORDED_SHAPE)
    noisy = [(plane + 6 * noises.unit_noise(plane, scenes.rng, True)).round().clamp(0, 255) for plane in clean]
    clip = tap.clip(clean, noisy)
    assert clip, "noisy frames are no repeats"
    with torch.no_grad():
        samples = torch.cat([clip.noisy, filtered(network.eval(), clip, tap)]) * SAMPLES_PER_LEVEL
    return samples.round().clamp(0, 65535).cpu().numpy().astype("<u2").tobytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--tap", type=Path, default=ROOT / "build/lib/libavdenoise_tap.so", help="the built tap")
    parser.add_argument("--weights", type=Path, default=ROOT / "src/library/filters/nl4d/weights.bin", help="where to write them")
    parser.add_argument("--recording", type=Path, default=ROOT / "tests/library/filters/nl4d/network_recording.bin", help="where to write it")
    parser.add_argument("--seed", type=int, default=1, help="of the pictures, the noise and the training")
    parser.add_argument("--stills", type=int, default=320, help="pictures to make the clips from")
    parser.add_argument("--clips", type=int, default=2600, help="each takes 9 MB on the device")
    parser.add_argument("--batch", type=int, default=8, help="clips in a step")
    parser.add_argument("--steps", type=int, default=15000, help="of the optimiser")
    parser.add_argument("--record-only", action="store_true", help="keep the weights, and renew the recording")
    arguments = parser.parse_args()

    torch.manual_seed(arguments.seed)
    rng = np.random.default_rng(arguments.seed)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    with device:
        tap, network = Tap(arguments.tap), Network()
    if not arguments.record_only:
        with device:
            clips = dataset.make_clips(dataset.make_scenes(rng, arguments.stills), tap, arguments.clips)

        def next_batch() -> Clip:
            return joined([clips[i] for i in rng.integers(len(clips), size=arguments.batch)])

        fit(network, next_batch, tap, arguments.steps)
        arguments.weights.write_bytes(network.export())
    network.load(arguments.weights.read_bytes())
    with device:
        arguments.recording.write_bytes(record(network, dataset.make_scenes(rng, 2), tap))


if __name__ == "__main__":
    main()
