#!/usr/bin/env python3
"""Trains the shrinkage network on generated video, and writes its weights."""

import dataclasses
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
import torch._inductor.config
from torch import Tensor

import common
from footage import Footage, make_footage
from groups import Clip, Tap, Transform, joined, padded
from scenes import SceneMaker
from shrinkage import Network

LENGTH, SIDE = 12, 192
# The network is too small to be best at everything, and the refiner follows it for the harder kinds of noise.
MIX = {"plain": 0.29, "varied": 0.25, "photons": 0.08, "encoded": 0.16, "coded": 0.19, "clean": 0.03}
# Errors below this mean square are under the rounding of 8-bit video, and are not worth chasing.
NEGLIGIBLE_ERROR = 0.05
CHROMA_SHARE = 0.45


def make_clips(scenes: SceneMaker, tap: Tap, count: int) -> list[Clip]:
    """Clips of equal shapes. The CPU backend finds the groups on every core, while the next clips are generated."""

    def grouped(footage: Footage) -> Clip | None:
        return tap.clip(footage.target, footage.noisy())

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        videos = (scenes.video(LENGTH, SIDE, SIDE) for _ in range(count))
        pending = [pool.submit(grouped, make_footage(video, scenes.rng, (1, 1), MIX)) for video in videos]
    clips = [clip for future in pending if (clip := future.result())]
    del pending
    # A clip with a cut or with frozen frames has denser groups than the rest, and the densest are left out.
    usual = sorted(clips, key=lambda clip: len(clip.offsets))[len(clips) * 17 // 20]
    longest = max(clips, key=lambda clip: len(clip.noisy))
    like = dataclasses.replace(usual, noisy=longest.noisy, target=longest.target, spectra=longest.spectra)
    clips = [clip for clip in clips if len(clip.offsets) <= len(usual.offsets)]
    kept = [padded(clips.pop(), like) for _ in range(len(clips))]  # Each is freed as its copy is made.
    print(f"{len(kept)} of {count} clips are usable, with {len(usual.offsets)} groups each", flush=True)
    return kept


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


def fit(network: Network, next_batch: Callable[[], Clip], tap: Tap, seconds: float, peak_rate: float) -> None:
    """The time counts from the end of the first step, which compiles."""
    is_gpu = tap.bases.is_cuda
    torch.backends.cuda.matmul.allow_tf32 = True
    torch._inductor.config.unroll_reductions_threshold = 9  # Lets the 8x8 products fuse.
    compiled = torch.compile(loss, dynamic=False, fullgraph=True, disable=not is_gpu)
    groups = [
        {"params": [part for part in network.parameters() if (part.dim() == 2) == is_matrix], "lr": rate}
        for is_matrix, rate in ((True, peak_rate), (False, 5 * peak_rate))
    ]
    optimizer = torch.optim.Adam(groups, betas=(0.9, 0.99), fused=is_gpu)
    step, left, recent = 0, 1.0, []
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min(1, (step + 1) / 100) * left)
    while left > 0:
        optimizer.zero_grad()
        value = compiled(network, next_batch(), tap)
        torch.autograd.backward(value)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.3)
        optimizer.step()
        if step == 0:
            end = time.monotonic() + seconds
        step, left = step + 1, (end - time.monotonic()) / seconds
        schedule.step()
        recent.append(value.detach())
        if step % 2000 == 0 or left <= 0:
            print(f"step {step}: loss {torch.stack(recent).mean():.4f}", flush=True)
            recent.clear()
    torch.backends.cuda.matmul.allow_tf32 = False


def main() -> None:
    parser = common.make_parser(__doc__)
    parser.add_argument("--weights", type=Path, default=common.SHRINKAGE, help="read and written")
    parser.add_argument("--rate", type=float, default=2e-3, help="Adam's at its peak; it falls to zero")
    parser.add_argument("--clips", type=int, default=1700, help="each takes up to 18 MB on the device")
    parser.add_argument("--batch", type=int, default=8, help="clips in a step")
    parser.add_argument("--seconds", type=float, default=100, help="of training, after the clips are made")
    arguments = parser.parse_args()

    device, scenes = common.prepare(arguments)
    with device:
        tap, network = Tap(arguments.tap), Network()
    if not arguments.afresh:
        network.load(arguments.weights.read_bytes())
    with device:
        clips = make_clips(scenes, tap, arguments.clips)
    torch.cuda.empty_cache()

    def next_batch() -> Clip:
        return joined([clips[i] for i in scenes.rng.integers(len(clips), size=arguments.batch)])

    fit(network, next_batch, tap, arguments.seconds, arguments.rate)
    arguments.weights.write_bytes(network.export())


if __name__ == "__main__":
    main()
