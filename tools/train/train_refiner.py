#!/usr/bin/env python3
"""Trains the small and the large refiner side by side, on examples that are made meanwhile, for a given time."""

import functools
import os
import time
from pathlib import Path

import torch
from torch import Tensor

import common
import refiner
from examples import FeatureTap, Pool
from refiner import SITE_LUMA, SITE_VALUES, SIZES, Refiner
from trainer import Trainer, train

# Errors are counted in apparent levels, so that dim video counts like any other. Below this mean square they are under
# the rounding of 8-bit video, and are not worth chasing.
NEGLIGIBLE_ERROR = 0.08
# Nor are those below this share of the noise's variance. Flat scenes would otherwise outweigh detailed ones.
NEGLIGIBLE_SHARE = 0.02
CHROMA_SHARE = 0.5
# A lost star, or a ghost from another frame, is seen far more than its squared error says.
CONSPICUOUS_WEIGHT = 3.5
# A stuck pixel's trail keeps its place on the screen, where the eye adds it up. This weighs errors on the bright side.
TRAIL_WEIGHT = 20
# What a frame loses against its own input counts this many times more.
HARM_WEIGHT = 1.5
DECIBELS = -4.343  # For a change of 1 in the log of the squared error.


def loss_of(network: Refiner, features: Tensor, errors: Tensor) -> tuple[Tensor, Tensor]:
    """The log of each frame's squared error, so that every dB counts alike, and the dB that luma and chroma gain."""
    variances = refiner.apparent_variances(features)
    negligible = NEGLIGIBLE_ERROR + variances.mean((1, 2)) * NEGLIGIBLE_SHARE
    squared_units = variances + 1
    errors, is_conspicuous, is_trail = errors.float().split([SITE_VALUES, 1, SITE_LUMA], -1)

    def log_errors(left: Tensor) -> Tensor:
        luma, chroma = left[..., :SITE_LUMA], left[..., SITE_LUMA:]
        weights = 1 + (CONSPICUOUS_WEIGHT - 1) * is_conspicuous + TRAIL_WEIGHT * is_trail * (luma < 0)
        squares = (luma.square() * weights * squared_units[..., :1], chroma.square() * squared_units[..., 1:])
        return (torch.stack([part.mean((1, 2, 3)) for part in squares], 1) + negligible).log()

    after = log_errors(errors - network(features))
    harm = (after - log_errors(errors - features[..., refiner.REMOVED : refiner.ALIGNED])).relu()
    luma, chroma = (after + HARM_WEIGHT * harm).mean(0)
    return luma + CHROMA_SHARE * chroma, DECIBELS * (after - log_errors(errors)).mean(0)


def make_trainer(network: Refiner, pool: Pool, batch: int, steps: int) -> Trainer:
    compiled = torch.compile(functools.partial(loss_of, network), dynamic=False, disable=not pool.filled.is_cuda)
    hidden: list[Tensor] = [layer.module.weight for layer in network.layers()[:-1]]
    return Trainer(network, lambda: compiled(*pool.batch(batch)), hidden, steps)


def main() -> None:
    started = time.monotonic()
    parser = common.make_parser(__doc__)
    parser.add_argument("--weights", type=Path, default=common.REFINERS, help="the folder to resume from")
    parser.add_argument("--output", type=Path, help="the folder to write to, if it is another")
    parser.add_argument("--seconds", type=float, default=540, help="until the end, start-up included")
    parser.add_argument("--rate", type=float, default=0.0015, help="Muon's at its peak; it falls to zero")
    parser.add_argument("--batch", type=int, default=16, help="frames in a step")
    parser.add_argument("--side", type=int, default=256, help="of the frames, a multiple of 16")
    parser.add_argument("--pool", type=int, default=12000, help="frames to keep; each takes 3.5 MB at a side of 256")
    arguments = parser.parse_args()
    output = arguments.output or arguments.weights
    output.mkdir(parents=True, exist_ok=True)

    # Streams that share one of the default 8 hardware queues would wait for each other.
    os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "32")
    torch.backends.cudnn.benchmark = True
    device, scenes = common.prepare(arguments)
    pool, trainers = Pool(arguments.pool, arguments.side, device), {}
    for name, levels in SIZES.items():
        network = Refiner(levels)
        if not arguments.afresh:
            network.load((arguments.weights / f"{name}.bin").read_bytes())
        network.to(device).to(memory_format=torch.channels_last)  # type: ignore[call-overload,unused-ignore]
        trainers[output / f"{name}.bin"] = make_trainer(network, pool, arguments.batch, 2 if name == "small" else 1)

    with pool.supplied(scenes, FeatureTap(arguments.tap)):
        pool.collect(arguments.pool // 16)
        print(f"training starts after {time.monotonic() - started:.0f} s", flush=True)
        train(trainers, arguments.rate, started + arguments.seconds, pool.collect)


if __name__ == "__main__":
    main()
