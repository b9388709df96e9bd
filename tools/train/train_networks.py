#!/usr/bin/env python3
"""Trains the estimator and both refiners side by side for a given time, on clips that are made meanwhile."""

import functools
import os
import time
from pathlib import Path

import torch
from torch import Tensor

import common
import estimator_loss
import refiner_loss
from estimator import Estimator
from feeding import feeding
from footage import USUAL_MIX
from pool import BlockPool, FramePool
from refiner import SIZES, Refiner
from supply import Supply
from trainer import Trainer, train

STORED = {"estimator": common.ESTIMATOR} | {size: common.REFINERS / f"{size}.bin" for size in SIZES}
REFINER_STEPS = 2  # For each of the estimator's, which would else see each clip too often.
ESTIMATOR_RATE = 2  # Times the refiners'.


def estimator_trainer(network: Estimator, pool: BlockPool, batch: int) -> Trainer:
    loss = functools.partial(estimator_loss.loss_of, network)
    compiled = torch.compile(loss, dynamic=False, disable=not pool.filled.is_cuda)
    matrices: list[Tensor] = [part for part in network.parameters() if part.dim() == 2]
    return Trainer(network, lambda: compiled(pool.batch(batch)), matrices, rate_factor=ESTIMATOR_RATE)


def refiner_trainer(network: Refiner, pool: FramePool, place: int, batch: int, taught_share: float) -> Trainer:
    share = torch.tensor(taught_share, device=pool.filled.device)
    compiled = torch.compile(functools.partial(refiner_loss.loss_of, network), dynamic=False, disable=not share.is_cuda)
    hidden: list[Tensor] = [layer.module.weight for layer in network.layers()[:-1]]
    return Trainer(network, lambda: compiled(share, *pool.batch(place, batch)), hidden, REFINER_STEPS)


def main() -> None:
    parser = common.make_parser(__doc__)
    parser.add_argument("--networks", nargs="+", choices=STORED, default=list(STORED), help="those to train")
    parser.add_argument("--weights", type=Path, help="a folder to resume from and to write to, in place of the tree")
    parser.add_argument("--seconds", type=float, default=400, help="after compiling, which takes up to 150")
    parser.add_argument("--rate", type=float, default=0.0015, help="Muon's at its peak; it falls to zero")
    parser.add_argument("--batch", type=int, default=16, help="frames in a refiner's step")
    parser.add_argument("--clip-batch", type=int, default=24, help="clips in the estimator's step")
    parser.add_argument("--side", type=int, default=256, help="of the frames, a multiple of 32")
    parser.add_argument("--pool", type=int, default=9000, help="frames to keep; each takes 4.3 MB at a side of 256")
    parser.add_argument("--clip-pool", type=int, default=5000, help="clips to keep for the estimator, as large")
    parser.add_argument("--taught", type=float, default=0.5, help="the large refiner's share in the small one's loss")
    parser.add_argument("--more", choices=USUAL_MIX, help="a kind of clip that gets a further quarter of them all")
    parser.add_argument("--anchor", type=Path, help="an estimator to keep to, but for a codec's error that it invents")
    arguments = parser.parse_args()
    mix = USUAL_MIX
    if arguments.more:
        mix = {kind: 0.75 * odds + 0.25 * (kind == arguments.more) for kind, odds in mix.items()}
    paths = {name: (arguments.weights or path.parent) / path.name for name, path in STORED.items()}

    # Streams that share one of the default 8 hardware queues would wait for each other.
    os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "32")
    torch.backends.cudnn.benchmark = torch.backends.cuda.matmul.allow_tf32 = True
    has_blocks, has_frames = "estimator" in arguments.networks, any(size in arguments.networks for size in SIZES)
    supply = Supply(arguments.side, arguments.seed, arguments.tap, mix, has_blocks=has_blocks, has_frames=has_frames)
    device, scenes = common.prepare(arguments)
    estimator, small, large = Estimator(), Refiner(SIZES["small"]), Refiner(SIZES["large"])
    for network, name in zip((estimator, small, large), STORED, strict=True):
        if not (arguments.afresh and name in arguments.networks):
            network.load(paths[name].read_bytes())
        network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload,unused-ignore]
    compiled = torch.compile(large, dynamic=False, disable=device.type != "cuda")
    teacher = compiled if "small" in arguments.networks else None
    frames = FramePool(arguments.pool if has_frames else 0, arguments.side, device, teacher)
    anchor = Estimator().to(device) if arguments.anchor else None
    if anchor:
        anchor.load(arguments.anchor.read_bytes())
    blocks = BlockPool(arguments.clip_pool if has_blocks else 0, arguments.side, device, anchor)
    makers = {
        "estimator": functools.partial(estimator_trainer, estimator, blocks, arguments.clip_batch),
        "small": functools.partial(refiner_trainer, small, frames, 0, arguments.batch, arguments.taught),
        "large": functools.partial(refiner_trainer, large, frames, 1, arguments.batch, 0.0),
    }
    trainers = {paths[name]: makers[name]() for name in arguments.networks}

    with feeding(supply, scenes, blocks, frames) as collect:
        end = time.monotonic() + arguments.seconds
        while not (blocks.is_ready() and frames.is_ready()) and time.monotonic() < end:
            time.sleep(0.01)
            collect()
        train(trainers, arguments.rate, end, collect, lambda: f"{blocks.added} clips, {frames.added} frames")


if __name__ == "__main__":
    main()
