"""The threads that keep the supply at work, and bring what it makes to the pools."""

import queue
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import torch
from torch import Tensor

from examples import FeatureTap
from footage import draw_scene
from pool import Pool
from scenes import SceneMaker
from supply import LENGTH, PROCESSES, Supply

DESCRIBERS = (PROCESSES + 1) // 2
PATIENCE = 0.2  # Seconds after which a waiting thread looks whether training is over.


def use_own_stream() -> None:
    """Lets this thread's small kernels go ahead of the training's."""
    if torch.cuda.is_available():
        torch.cuda.set_stream(torch.cuda.Stream(priority=-1))


def finish_stream() -> None:
    if torch.cuda.is_available():
        torch.cuda.current_stream().synchronize()


@contextmanager
def feeding(supply: Supply, scenes: SceneMaker, blocks: Pool, frames: Pool) -> Iterator[Callable[[], None]]:
    """Gives a function that takes in the examples that have arrived."""
    is_over, device, tap = threading.Event(), frames.filled.device, FeatureTap(supply.tap)

    def patiently(action: Callable[[], None], repeats: bool = False) -> None:
        while not is_over.is_set():
            with suppress(queue.Empty, queue.Full):
                action()
                if not repeats:
                    return

    def hand_over(pool: Pool, parts: list[Tensor]) -> None:
        finish_stream()
        patiently(lambda: pool.arrived.put(parts, timeout=PATIENCE))

    def draw() -> None:
        with device:
            scene = draw_scene(scenes, LENGTH, supply.side, supply.side)
        patiently(lambda: supply.scenes.send(scene, None, PATIENCE))

    def fetch_blocks() -> None:
        hand_over(blocks, supply.blocks.receive(device, PATIENCE)[0])

    def describe() -> None:
        if examples := tap.describe(supply.next_clip(device, PATIENCE)):
            hand_over(frames, [part for pair in examples for part in pair])

    def collect() -> None:
        for thread in threads:
            if thread.done():
                thread.result()  # It raises what ended the thread.
        blocks.collect()
        frames.collect()

    finish_stream()
    actions = [draw, *[fetch_blocks] * supply.has_blocks, *[describe] * (DESCRIBERS * supply.has_frames)]
    with ThreadPoolExecutor(len(actions), initializer=use_own_stream) as workers:
        threads = [workers.submit(patiently, action, True) for action in actions]
        try:
            yield collect
        finally:
            is_over.set()
