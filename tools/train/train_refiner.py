#!/usr/bin/env python3
"""Trains the small and the large refiner side by side, on examples that are made meanwhile, for a given time."""

import math
import os
import time
from pathlib import Path

import torch
from torch import Tensor

import common
from examples import FeatureTap, Pool
from muon import Muon
from refiner import NOISE, SITE_LUMA, SITE_VALUES, SIZES, Refiner

# Errors below this mean square are under the rounding of 8-bit video, and are not worth chasing.
NEGLIGIBLE_ERROR = 0.08
# Nor are those below this share of the noise's variance. Flat scenes would otherwise outweigh detailed ones.
NEGLIGIBLE_SHARE = 0.02
CHROMA_SHARE = 0.5
# A lost star, or a ghost from another frame, is seen far more than its squared error says.
CONSPICUOUS_WEIGHT = 3.5
# A stuck pixel's trail keeps its place on the screen, where the eye adds it up. This weighs errors on the bright side.
TRAIL_WEIGHT = 20
ADAM_RATE = 0.5  # Relative to Muon's.
WARM_UP_ROUNDS = 150


def change_of_error(network: Refiner, features: Tensor, errors: Tensor) -> Tensor:
    """For luma and chroma, the mean over frames of the change in log squared error, so that every dB counts alike."""
    variances = torch.exp(4 * features[..., NOISE : NOISE + 2].float()).mean((1, 2))
    negligible = NEGLIGIBLE_ERROR + variances * NEGLIGIBLE_SHARE
    errors, is_conspicuous, is_trail = errors.float().split([SITE_VALUES, 1, SITE_LUMA], -1)

    def log_errors(left: Tensor) -> Tensor:
        luma, chroma = left[..., :SITE_LUMA], left[..., SITE_LUMA:]
        weights = 1 + (CONSPICUOUS_WEIGHT - 1) * is_conspicuous + TRAIL_WEIGHT * is_trail * (luma < 0)
        means = [(luma.square() * weights).mean((1, 2, 3)), chroma.square().mean((1, 2, 3))]
        return (torch.stack(means, 1) + negligible).log().mean(0)

    return log_errors(errors - network(features)) - log_errors(errors)


class Trainer:
    """One network's optimiser step. On a GPU, it is compiled, captured in a graph and run on a stream of its own."""

    def __init__(self, network: Refiner, pool: Pool, batch: int) -> None:
        self.network, self.pool, self.batch = network, pool, batch
        device = pool.filled.device
        is_gpu = device.type == "cuda"
        self.rate, self.adam_rate = torch.zeros((), device=device), torch.zeros((), device=device)
        self.recent_change = torch.zeros(2, device=device)
        hidden = [part for part in network.parameters() if part.dim() == 4 and part is not network.head.weight]
        others = [part for part in network.parameters() if not any(part is weight for weight in hidden)]
        self.muon = Muon(list(hidden))
        self.adam = torch.optim.Adam(others, self.adam_rate, (0.9, 0.99), capturable=is_gpu, fused=is_gpu)
        self.change_of_error = torch.compile(change_of_error, dynamic=False, disable=not is_gpu)
        self.graph = None
        if is_gpu:
            self.stream = torch.cuda.Stream()
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                for _ in range(2):  # The rate is still zero, so these only compile and tune.
                    self.step()
            self.graph = torch.cuda.CUDAGraph()
            network.zero_grad()
            with torch.cuda.graph(self.graph, stream=self.stream):
                self.step()

    def step(self) -> None:
        self.network.zero_grad()
        change = self.change_of_error(self.network, *self.pool.batch(self.batch))
        torch.autograd.backward(change[0] + CHROMA_SHARE * change[1])
        self.recent_change.lerp_(change.detach(), 0.002)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1)
        self.adam.step()
        self.muon.step(self.rate)

    def start(self, steps: int, rate: float) -> None:
        """Enqueues steps after the work on the current stream."""
        self.rate.fill_(rate)
        self.adam_rate.fill_(rate * ADAM_RATE)
        if self.graph is None:
            for _ in range(steps):
                self.step()
            return
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            for _ in range(steps):
                self.graph.replay()

    def join(self) -> None:
        if self.graph is not None:
            torch.cuda.current_stream().wait_stream(self.stream)


def save(trainers: dict[str, Trainer], folder: Path, progress: str) -> None:
    for name, trainer in trainers.items():
        luma, chroma = (trainer.recent_change * (-10 / math.log(10))).tolist()
        if not math.isfinite(luma + chroma):
            raise ArithmeticError(f"the {name} network has diverged")
        (folder / f"{name}.bin").write_bytes(trainer.network.export())
        progress += f", {name} gains {luma:.3f} / {chroma:.3f} dB"
    print(progress, flush=True)


def main() -> None:
    started = time.monotonic()
    parser = common.make_parser(__doc__)
    parser.add_argument("--weights", type=Path, default=common.FILTERS / "refiner", help="the folder to resume from")
    parser.add_argument("--output", type=Path, help="the folder to write to, if it is another")
    parser.add_argument("--seconds", type=float, default=540, help="until the end, start-up included")
    parser.add_argument("--rate", type=float, default=0.002, help="Muon's at its peak; it falls to zero")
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
        trainers[name] = Trainer(network, pool, arguments.batch)

    with pool.supplied(scenes, FeatureTap(arguments.tap)):
        while pool.added < arguments.pool // 16:
            pool.collect(waits=True)
        first = saved = time.monotonic()
        print(f"training starts after {first - started:.0f} s", flush=True)
        rounds, earlier = 0, None
        end = started + arguments.seconds
        while (now := time.monotonic()) < end:
            left = (end - now) / (end - first)
            rounds += 1
            pool.collect(waits=False)
            for name, trainer in trainers.items():
                share = min(rounds / WARM_UP_ROUNDS, left / 0.75, 1)
                trainer.start(3 if name == "small" else 2, arguments.rate * share)
            for trainer in trainers.values():
                trainer.join()
            if device.type == "cuda":  # The host stays one round ahead.
                latest = torch.cuda.current_stream().record_event()
                if earlier is not None:
                    earlier.synchronize()
                earlier = latest
            if time.monotonic() > saved + 30:
                saved = time.monotonic()
                save(trainers, output, f"{rounds} rounds, {pool.added} frames")
        save(trainers, output, f"{rounds} rounds, {pool.added} frames")


if __name__ == "__main__":
    main()
