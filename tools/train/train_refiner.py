#!/usr/bin/env python3
"""Trains the small and the large refiner side by side, on examples that are made meanwhile, for a given time."""

import functools
import os
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor

import common
import refiner
from examples import Examples, FeatureTap
from pool import Pool
from refiner import SITE_LUMA, SITE_VALUES, SIZES, Refiner
from supply import Supply
from trainer import Trainer, train

# Errors are counted in apparent levels, so that dim video counts like any other. Below this mean square they are under
# the rounding of 8-bit video, and are not worth chasing.
NEGLIGIBLE_ERROR = 0.08
# Nor are those below these shares of the noise's variance. Flat scenes would otherwise outweigh detailed ones.
NEGLIGIBLE_LUMA_SHARE, NEGLIGIBLE_CHROMA_SHARE = 0.02, 0.007
CHROMA_SHARE = 0.75
# A lost star, or a ghost from another frame, is seen far more than its squared error says.
CONSPICUOUS_WEIGHT = 4.5
# A stuck pixel's trail keeps its place on the screen, where the eye adds it up. This weighs errors on the bright side.
TRAIL_WEIGHT = 20
# What a frame loses against its own input counts this many times more.
HARM_WEIGHT = 1.5
DECIBELS = -4.343  # For a change of 1 in the log of the squared error.


def loss_of(network: Refiner, taught_share: Tensor, features: Tensor, errors: Tensor) -> tuple[Tensor, Tensor]:
    """The log of each frame's squared error, so that every dB counts alike, and the dB that it and its teacher gain.

    Most of the error is beyond any network, and only adds noise to the gradient. So `taught_share` of it is measured
    by way of the teacher's result instead, in the frames that the teacher does not harm.
    """
    variances = refiner.apparent_variances(features)
    luma, chroma = variances.mean((1, 2)).unbind(1)
    negligible = NEGLIGIBLE_ERROR + torch.stack([luma * NEGLIGIBLE_LUMA_SHARE, chroma * NEGLIGIBLE_CHROMA_SHARE], 1)
    squared_units = variances + 1
    errors, is_conspicuous, is_trail, taught = errors.float().split([SITE_VALUES, 1, SITE_LUMA, SITE_VALUES], -1)

    def mean_squares(left: Tensor, trail_weight: float = TRAIL_WEIGHT) -> Tensor:
        luma, chroma = left[..., :SITE_LUMA], left[..., SITE_LUMA:]
        weights = 1 + (CONSPICUOUS_WEIGHT - 1) * is_conspicuous + trail_weight * is_trail * (luma < 0)
        squares = (luma.square() * weights * squared_units[..., :1], chroma.square() * squared_units[..., 1:])
        return torch.stack([part.mean((1, 2, 3)) for part in squares], 1)

    added = network(features)
    of_input = mean_squares(errors - refiner.pictures_of(features, refiner.REMOVED, refiner.ALIGNED)[..., 0, :])
    of_teacher, own = mean_squares(errors - taught), mean_squares(errors - added)
    by_teacher = of_teacher + mean_squares(taught - added, 0)
    after = (own.lerp(by_teacher, taught_share * (of_teacher < of_input)) + negligible).log()
    luma, chroma = (after + HARM_WEIGHT * (after - (of_input + negligible).log()).relu()).mean(0)
    gains = DECIBELS * (
        (torch.cat([own, of_teacher], 1) + negligible.repeat(1, 2)).log()
        - (mean_squares(errors) + negligible).log().repeat(1, 2)
    )
    return luma + CHROMA_SHARE * chroma, gains.mean(0)


def make_trainer(network: Refiner, next_batch: Callable[[], Examples], steps: int, taught_share: float) -> Trainer:
    share = torch.tensor(taught_share, device=network.square.weight.device)
    compiled = torch.compile(functools.partial(loss_of, network), dynamic=False, disable=not share.is_cuda)
    hidden: list[Tensor] = [layer.module.weight for layer in network.layers()[:-1]]
    return Trainer(network, lambda: compiled(share, *next_batch()), hidden, steps)


def load_refiner(size: str, folder: Path | None, device: torch.device) -> Refiner:
    network = Refiner(SIZES[size])
    if folder:
        network.load((folder / f"{size}.bin").read_bytes())
    return network.to(device).to(memory_format=torch.channels_last)  # type: ignore[call-overload,no-any-return,unused-ignore]


def main() -> None:
    started = time.monotonic()
    parser = common.make_parser(__doc__)
    parser.add_argument("--weights", type=Path, default=common.REFINERS, help="the folder to resume from")
    parser.add_argument("--output", type=Path, help="the folder to write to, if it is another")
    parser.add_argument("--seconds", type=float, default=540, help="until the end, start-up included")
    parser.add_argument("--rate", type=float, default=0.0015, help="Muon's at its peak; it falls to zero")
    parser.add_argument("--batch", type=int, default=16, help="frames in a step")
    parser.add_argument("--side", type=int, default=256, help="of the frames, a multiple of 16")
    parser.add_argument("--pool", type=int, default=14000, help="frames to keep; each takes 4.3 MB at a side of 256")
    parser.add_argument("--taught", type=float, default=0.6, help="the large refiner's share in the small one's loss")
    arguments = parser.parse_args()
    output = arguments.output or arguments.weights
    output.mkdir(parents=True, exist_ok=True)

    # Streams that share one of the default 8 hardware queues would wait for each other.
    os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "32")
    torch.backends.cudnn.benchmark = True
    supply = Supply(arguments.side, arguments.seed)
    device, scenes = common.prepare(arguments)
    small, large = (load_refiner(size, None if arguments.afresh else arguments.weights, device) for size in SIZES)
    teacher = torch.compile(large, dynamic=False, disable=device.type != "cuda")
    pool = Pool(arguments.pool, arguments.side, device, teacher)
    trainers = {
        output / "small.bin": make_trainer(small, lambda: pool.batch(0, arguments.batch), 2, arguments.taught),
        output / "large.bin": make_trainer(large, lambda: pool.batch(1, arguments.batch), 1, 0.0),
    }

    with pool.supplied(supply, scenes, FeatureTap(arguments.tap)):
        pool.collect(arguments.pool // 16)
        print(f"training starts after {time.monotonic() - started:.0f} s", flush=True)
        train(trainers, arguments.rate, started + arguments.seconds, pool.collect)


if __name__ == "__main__":
    main()
