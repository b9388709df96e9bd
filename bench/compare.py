#!/usr/bin/env python3
"""Adds noise to a clean clip, runs avdenoise and FFmpeg's denoisers on it, and plots quality against speed.

Needs ffmpeg, numpy and matplotlib. Each FFmpeg filter gets the strength that suits the middle of the clip best;
avdenoise gets no settings. Speeds are of whole programs, from a Y4M file to nowhere, less their start-up.
"""

import argparse
import json
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib import pyplot
from matplotlib.markers import MarkerStyle

# Filters by name, with `{0}` for the strength, and the multiples of sigma to try for it.
FILTERS = {
    "hqdn3d": ("hqdn3d={0}:{0}:{0}:{0}", (0.7, 1, 1.5, 2, 3)),
    "vaguedenoiser": ("vaguedenoiser=threshold={0}", (1, 1.5, 2, 3)),
    "fftdnoiz": ("fftdnoiz=sigma={0}:prev=1:next=1", (0.5, 1, 1.5, 2, 3)),
    "nlmeans": ("nlmeans=s={0}", (0.5, 0.7, 1)),
}
FFMPEG = ["ffmpeg", "-nostdin", "-y", "-v", "error"]
TIMED_SECONDS = 1.5
MOST_LOOPS = 100

Command = Callable[[Path, str], list[str]]


@dataclass
class Result:
    name: str
    psnr: float
    fps: float


def seconds_of(command: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def filter_command(graph: str, source: Path, output: str) -> list[str]:
    return [*FFMPEG, "-i", str(source), "-vf", graph, "-f", "yuv4mpegpipe", output]


def luma_psnr(clean: Path, other: Path) -> float:
    command = ["ffmpeg", "-nostdin", "-i", str(other), "-i", str(clean), "-lavfi", "psnr", "-f", "null", "-"]
    return float(re.findall(rb"PSNR y:(\S+)", subprocess.run(command, check=True, capture_output=True).stderr)[-1])


class Trial:
    """A clean clip and its noisy form, in a scratch folder."""

    def __init__(self, folder: Path, clip: Path, frames: int, sigma: float, crop: str = "null") -> None:
        folder.mkdir()
        self.clean, self.noisy, self.output, self.looped = (folder / f"{name}.y4m" for name in "cnol")
        decode = ["-frames:v", str(frames), "-vf", crop, "-pix_fmt", "yuv420p", str(self.clean)]
        seconds_of([*FFMPEG, "-i", f"file:{clip}", *decode])
        self.header, _, body = self.clean.read_bytes().partition(b"\n")
        width, height = (int(tag[1:]) for tag in self.header.split()[1:3])
        size = width * height + 2 * ((width + 1) // 2) * ((height + 1) // 2)
        samples = np.frombuffer(body, np.uint8).reshape(-1, len(b"FRAME\n") + size)[:, -size:]
        noisy = samples + sigma * np.random.default_rng(1).standard_normal(samples.shape, np.float32)
        self.frames = [b"FRAME\n" + frame.tobytes() for frame in noisy.round().clip(0, 255).astype(np.uint8)]
        self.write(self.noisy, self.frames)

    def write(self, path: Path, frames: list[bytes]) -> None:
        with path.open("wb") as file:
            file.writelines([self.header + b"\n", *frames])

    def score(self, command: Command) -> tuple[float, float]:
        """The luma PSNR, and the seconds that the run took."""
        seconds = seconds_of(command(self.noisy, str(self.output)))
        return luma_psnr(self.clean, self.output), seconds

    def measure(self, name: str, command: Command) -> Result:
        psnr, seconds = self.score(command)
        self.write(self.looped, self.frames[:1])
        start_up = seconds_of(command(self.looped, "-"))
        count = len(self.frames)
        if seconds - start_up < TIMED_SECONDS:
            # Playing forwards and backwards keeps the video free of cuts and repeats.
            loops = min(MOST_LOOPS, int(TIMED_SECONDS / max(seconds - start_up, 1e-3)) + 1)
            looped = (self.frames + self.frames[-2:0:-1]) * loops
            self.write(self.looped, looped)
            count, seconds = len(looped), seconds_of(command(self.looped, "-"))
        result = Result(name, psnr, (count - 1) / (seconds - start_up))
        print(f"{result.name:28}{result.psnr:7.2f} dB{result.fps:9.1f} fps", flush=True)
        return result


def plot(results: list[Result], title: str, chart: Path) -> None:
    figure, axes = pyplot.subplots(figsize=(8.5, 4.2), layout="constrained")
    for result, marker in zip(results, "<voD^sPX*", strict=True):
        color = "tab:blue" if result.name.startswith("avdenoise") else "tab:gray"
        axes.scatter(result.fps, result.psnr, color=color, marker=MarkerStyle(marker), label=result.name)
    figure.legend(loc="outside right center", frameon=False)
    axes.set(xscale="log", xlabel="frames a second", ylabel="luma PSNR (dB)", title=title)
    axes.margins(0.12)
    axes.grid(alpha=0.3)
    figure.savefig(chart, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, help="clean footage")
    parser.add_argument("--chart", type=Path, default=Path("compare.png"))
    parser.add_argument("--tool", default=str(Path(__file__).resolve().parents[1] / "build/bin/avdenoise"))
    parser.add_argument("--frames", type=int, default=20)
    parser.add_argument("--sigma", type=float, default=10, help="of the white noise that is added")
    arguments = parser.parse_args()

    def tool_command(options: list[str], source: Path, output: str) -> list[str]:
        return [arguments.tool, str(source), output, "--overwrite", "--quiet", *options]

    with tempfile.TemporaryDirectory() as scratch:
        clip = (arguments.clip, arguments.frames, arguments.sigma)
        trial = Trial(Path(scratch, "whole"), *clip)
        middle = Trial(Path(scratch, "middle"), *clip, "crop='min(iw,384)':'min(ih,384)'")
        report = Path(scratch, "report.json")
        seconds_of(tool_command(["--report", str(report)], middle.noisy, "-"))
        device = json.loads(report.read_text())["device_name"]

        runs = {f"avdenoise {preset}": ["--preset", preset] for preset in ("veryfast", "fast", "medium", "slow")}
        runs["avdenoise medium, CPU"] = ["--device", "cpu"]
        results = [trial.measure(name, partial(tool_command, options)) for name, options in runs.items()]
        for name, (graph, multiples) in FILTERS.items():
            commands = [partial(filter_command, graph.format(max(1, m * arguments.sigma))) for m in multiples]
            results.append(trial.measure(name, max(commands, key=lambda command: middle.score(command)[0])))
        size = "x".join(tag[1:].decode() for tag in trial.header.split()[1:3])
    plot(results, f"{size}, white noise of sigma {arguments.sigma:g}, {device}", arguments.chart)


if __name__ == "__main__":
    main()
