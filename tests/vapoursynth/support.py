"""Clips for the plugin's tests, and what the program makes of them."""

import ctypes
import json
import os
import random
import subprocess
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import vapoursynth as vs

core = vs.core
core.std.LoadPlugin(os.environ["AVDENOISE_PLUGIN"])

WIDTH, HEIGHT = 44, 32  # VapourSynth pads such rows.
CUT = 90
REPEATS = (41, 42, 120)
PIXEL_FORMATS = {
    "Gray8": "gray",
    "YUV420P8": "yuv420p",
    "YUV420P10": "yuv420p10le",
    "YUV422P10": "yuv422p10le",
    "YUV420P16": "yuv420p16le",
    "YUV444P16": "yuv444p16le",
    "RGB30": "gbrp10le",
}


def quick(arguments: dict[str, Any]) -> dict[str, Any]:
    """The default preset is slow on a CPU, so a test that names no preset or algorithm gets the fastest."""
    return arguments if "algorithm" in arguments else {"preset": "veryfast", **arguments}


def denoise(clip: vs.VideoNode, **arguments: Any) -> vs.VideoNode:
    return core.avdenoise.Denoise(clip, **{"device": "cpu", "threads": 1, **quick(arguments)})


def tap(clip: vs.VideoNode, action: Callable[[int], object]) -> vs.VideoNode:
    """Calls `action` whenever a frame is asked for. No cache hides a repeated request."""

    def select(n: int, f: vs.VideoFrame) -> vs.VideoFrame:
        action(n)
        return f

    tapped = core.std.ModifyFrame(clip, clip, select)
    core.std.SetVideoCache(tapped, mode=0)
    return tapped


@cache
def noisy_clip(length: int, pixel_format: int = vs.YUV420P8, seed: int = 1) -> vs.VideoNode:
    """A panning texture with noise, which changes at CUT. The REPEATS show the frame before them again."""

    def draw(n: int, f: vs.VideoFrame) -> vs.VideoFrame:
        frame = f.copy()
        frame.props["Number"] = n
        while n in REPEATS:
            n -= 1
        noise = random.Random(seed * 10_000 + n).randbytes(3 * WIDTH * HEIGHT)
        for plane in range(3):
            rows = scenes[n >= CUT][plane]
            for y in range(HEIGHT):
                at = (plane * HEIGHT + y) * WIDTH
                row = bytes(a + b // 12 for a, b in zip(rows[y][n : n + WIDTH], noise[at : at + WIDTH], strict=True))
                ctypes.memmove(frame.get_write_ptr(plane).value + y * frame.get_stride(plane), row, WIDTH)
        return frame

    def tiles(low: int, high: int) -> list[bytes]:
        bands = [[chance.randrange(low, high) for _ in range(length + WIDTH)] for _ in range(HEIGHT // 16)]
        return [bytes(bands[y // 16][x // 16] for x in range(length + WIDTH)) for y in range(HEIGHT)]

    chance = random.Random(0)
    scenes = [[tiles(*luma), tiles(100, 140), tiles(100, 140)] for luma in ((20, 100), (130, 210))]
    blank = core.std.BlankClip(width=WIDTH, height=HEIGHT, length=length, format=vs.YUV444P8)
    clip = core.resize.Point(core.std.ModifyFrame(blank, blank, draw), format=pixel_format, matrix_in_s="709")
    core.std.SetVideoCache(clip, mode=1, fixedsize=True, maxsize=length)
    return clip


def samples(frame: vs.VideoFrame) -> bytes:
    """As FFmpeg lays out a raw frame."""
    planes = (1, 2, 0) if frame.format.color_family == vs.RGB else range(frame.format.num_planes)
    return b"".join(frame[plane].tobytes() for plane in planes)


def in_order(clip: vs.VideoNode) -> Iterator[vs.VideoFrame]:
    """Keeps every thread busy. R73's own `frames()` can spin for ever when the core has one thread."""
    pending: deque[Any] = deque()
    for n in range(len(clip)):
        pending.append(clip.get_frame_async(n))
        if len(pending) >= core.num_threads:
            yield pending.popleft().result()
    yield from (future.result() for future in pending)


def read(clip: vs.VideoNode, order: Iterable[int] | None = None) -> list[bytes]:
    """One frame at a time in the given order, or all of them as an encoder would ask."""
    return [samples(frame) for frame in (in_order(clip) if order is None else map(clip.get_frame, order))]


@dataclass
class ProgramResult:
    frames: list[bytes]
    report: list[dict[str, Any]]


def write_video(clip: vs.VideoNode, path: Path) -> None:
    source = f"-f rawvideo -pix_fmt {PIXEL_FORMATS[clip.format.name]} -s {clip.width}x{clip.height} -i -"
    command = ["ffmpeg", "-v", "error", *source.split(), "-c:v", "ffv1", str(path)]
    subprocess.run(command, input=b"".join(read(clip)), check=True)


def run_program(clip: vs.VideoNode, reference: vs.VideoNode | None = None, **arguments: Any) -> ProgramResult:
    """Runs the command line with the options that have the names of the plugin's arguments."""
    options = [f"--{name.replace('_', '-')}={value}" for name, value in quick(arguments).items()]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_video(clip, folder / "in.mkv")
        if reference is not None:
            write_video(reference, folder / "reference.mkv")
            options.append("--reference=reference.mkv")
        fixed = ["in.mkv", "out.mkv", "--report=report.json", "--device=cpu", "--threads=1", "--quiet"]
        subprocess.run([os.environ["AVDENOISE_PROGRAM"], *fixed, *options], cwd=folder, check=True)
        decode = ["ffmpeg", "-nostdin", "-v", "error", "-i", "out.mkv", "-f", "rawvideo", "-"]
        raw = subprocess.run(decode, cwd=folder, check=True, stdout=subprocess.PIPE).stdout
        size = len(raw) // len(clip)
        report = json.loads((folder / "report.json").read_text())["frames"]
        return ProgramResult([raw[at : at + size] for at in range(0, len(raw), size)], report)


def differing(actual: list[bytes], expected: list[bytes]) -> list[int]:
    return [n for n, (a, b) in enumerate(zip(actual, expected, strict=True)) if a != b]
