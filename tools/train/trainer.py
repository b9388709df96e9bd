"""The optimiser and the schedule that the estimator and the refiners share."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path

import torch
from torch import Tensor

from muon import Muon
from weights_file import StoredNetwork

WARM_UP_ROUNDS = 150
DECAY_SHARE = 0.75  # The rate falls evenly to zero over this last share of the time.
SAVING_SECONDS = 30

Loss = Callable[[], tuple[Tensor, Tensor]]  # For a new batch, the loss and some figures to report.


class Trainer:
    """One network's optimiser step. On a GPU, it is captured in a graph and run on a stream of its own."""

    def __init__(
        self, network: StoredNetwork, loss: Loss, for_muon: list[Tensor], steps: int = 1, rate_factor: float = 1
    ) -> None:
        """Adam trains the parameters that Muon does not, at half its rate. A round has `steps` steps."""
        self.network, self.loss, self.steps, self.rate_factor = network, loss, steps, rate_factor
        device = for_muon[0].device
        is_gpu = device.type == "cuda"
        self.rate, self.adam_rate = torch.zeros((), device=device), torch.zeros((), device=device)
        self.recent: Tensor | None = None
        self.muon = Muon(for_muon)
        others = [part for part in network.parameters() if not any(part is weight for weight in for_muon)]
        self.adam = torch.optim.Adam(others, self.adam_rate, (0.9, 0.99), capturable=is_gpu, fused=is_gpu)
        self.graph = None
        if is_gpu:
            self.stream = torch.cuda.Stream()
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                for _ in range(2):  # The rate is still zero, so these only compile and tune.
                    self.step()
            self.graph = torch.cuda.CUDAGraph()
            network.zero_grad()
            with torch.cuda.graph(self.graph, stream=self.stream, capture_error_mode="thread_local"):
                self.step()

    def step(self) -> None:
        self.network.zero_grad()
        loss, figures = self.loss()
        torch.autograd.backward(loss)
        if self.recent is None:
            self.recent = torch.zeros_like(figures)
        self.recent.lerp_(figures.detach().nan_to_num(), 0.004)
        # One bad batch must not end a run. Its step then has no gradient.
        gradients = [part.grad for part in self.network.parameters() if part.grad is not None]
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1)
        for gradient in gradients:
            gradient.nan_to_num_(0, 0, 0)
        self.adam.step()
        self.muon.step(self.rate)

    def start(self, rate: float) -> None:
        """Enqueues a round after the work on the current stream."""
        self.rate.fill_(rate * self.rate_factor)
        self.adam_rate.fill_(rate * self.rate_factor / 2)
        if self.graph is None:
            for _ in range(self.steps):
                self.step()
            return
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            for _ in range(self.steps):
                self.graph.replay()

    def join(self) -> None:
        if self.graph is not None:
            torch.cuda.current_stream().wait_stream(self.stream)


def train(
    trainers: Mapping[Path, Trainer], peak_rate: float, end: float, collect: Callable[[], None], seen: Callable[[], str]
) -> None:
    """Trains until the monotonic clock reads `end`, and saves each network to its path as it goes.

    Before each round, `collect` takes in new examples. `seen` says how many there have been.
    """

    def save() -> None:
        progress = f"{time.monotonic() - first:.0f} s, {rounds} rounds, {seen()}"
        for path, trainer in trainers.items():
            path.write_bytes(trainer.network.export())
            figures = [] if trainer.recent is None else trainer.recent.tolist()
            progress += f", {path.stem} " + " ".join(f"{figure:.3f}" for figure in figures)
        print(progress, flush=True)

    first = saved = time.monotonic()
    rounds, earlier = 0, None
    while (now := time.monotonic()) < end:
        rounds += 1
        collect()
        for trainer in trainers.values():
            trainer.start(peak_rate * min(rounds / WARM_UP_ROUNDS, (end - now) / (end - first) / DECAY_SHARE, 1))
        for trainer in trainers.values():
            trainer.join()
        if torch.cuda.is_available():  # The host stays one round ahead.
            latest = torch.cuda.current_stream().record_event()
            if earlier is not None:
                earlier.synchronize()
            earlier = latest
        if now > saved + SAVING_SECONDS:
            saved = now
            save()
    save()
