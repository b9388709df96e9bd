#!/usr/bin/env python3
"""Adds noise to a clean clip, runs avdenoise and other denoisers on it, and plots quality against speed.

Needs ffmpeg, numpy and matplotlib, and for av-denoise and MVTools the packages vsavd and vapoursynth-mvtools. Each of
the others gets the strength that suits the middle of the clip best; avdenoise gets no settings. A program is timed
from a Y4M file to nowhere, and a VapourSynth plugin from memory to nowhere, both less their start-up.
"""

import argparse
import json
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import pyplot

PRESETS = ("veryfast", "fast", "medium", "slow")
# Filters by name, with `{0}` for the strength, and the multiples of sigma to try for it.
FILTERS = {
    "hqdn3d": ("hqdn3d={0}:{0}:{0}:{0}", (0.7, 1, 1.5, 2, 3)),
    "vaguedenoiser": ("vaguedenoiser=threshold={0}", (1, 1.5, 2, 3)),
    "fftdnoiz": ("fftdnoiz=sigma={0}:prev=1:next=1", (0.5, 1, 1.5, 2, 3)),
    "nlmeans": ("nlmeans=s={0}", (0.5, 0.7, 1)),
}
FFMPEG = ["ffmpeg", "-nostdin", "-y", "-v", "error"]
TIMED_SECONDS = 1.5
MOST_FRAMES = 1200

# From a source and an output to a command line.
Command = Callable[[Path, str], list[str]]
# From a VapourSynth clip to the denoised one.
Plugin = Callable[[Any], Any]


@dataclass
class Result:
    psnr: float
    fps: float


def av_denoise(threshold_scale: float, clip: Any) -> Any:
    import vsavd

    return vsavd.Nl4d(clip, lambda_ht_scale=threshold_scale)


def mvtools(threshold: float, clip: Any) -> Any:
    padded = clip.mv.Super()
    vectors = [padded.mv.Analyse(isb=back, delta=d, blksize=16, overlap=8) for d in (1, 2, 3) for back in (True, False)]
    return clip.mv.Degrain3(padded, *vectors, thsad=round(threshold), thscd1=round(max(threshold, 400)))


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
        self.folder, self.clean = folder, folder / "clean.y4m"
        decode = ["-frames:v", str(frames), "-vf", crop, "-pix_fmt", "yuv420p", str(self.clean)]
        seconds_of([*FFMPEG, "-i", f"file:{clip}", *decode])
        self.header, _, body = self.clean.read_bytes().partition(b"\n")
        self.width, self.height = (int(tag[1:]) for tag in self.header.split()[1:3])
        size = self.width * self.height + 2 * ((self.width + 1) // 2) * ((self.height + 1) // 2)
        self.samples = np.frombuffer(body, np.uint8).reshape(-1, len(b"FRAME\n") + size)[:, -size:]
        noisy = self.samples + sigma * np.random.default_rng(1).standard_normal(self.samples.shape, np.float32)
        self.frames = list(noisy.round().clip(0, 255).astype(np.uint8))
        # Playing forwards and backwards keeps a longer video free of cuts and repeats.
        self.loop = self.frames + self.frames[-2:0:-1]
        self.noisy = self.looped(len(self.frames))

    def looped(self, count: int) -> Path:
        path = self.folder / f"{count}.y4m"
        if not path.exists():
            with path.open("wb") as file:
                file.write(self.header + b"\n")
                for index in range(count):
                    file.writelines([b"FRAME\n", self.loop[index % len(self.loop)].data])
        return path

    def score(self, command: Command) -> tuple[float, float]:
        """The luma PSNR, and the seconds that the run took."""
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            output = Path(folder, "output.y4m")
            seconds = seconds_of(command(self.noisy, str(output)))
            return luma_psnr(self.clean, output), seconds

    def measure(self, command: Command, is_on_gpu: bool = False) -> Result:
        psnr, seconds = self.score(command)
        start_up = seconds_of(command(self.looped(1), "-"))
        count = len(self.frames)
        if is_on_gpu or seconds - start_up < TIMED_SECONDS:
            loops = int(TIMED_SECONDS / max(seconds - start_up, 1e-3)) + 1
            count = MOST_FRAMES if is_on_gpu else min(MOST_FRAMES, count * loops)
            seconds = seconds_of(command(self.looped(count), "-"))
        return Result(psnr, (count - 1) / (seconds - start_up))

    @cached_property
    def clip(self) -> Any:
        """The noisy loop, in VapourSynth's memory."""
        import vapoursynth as vs

        blank = vs.core.std.BlankClip(width=self.width, height=self.height, length=len(self.loop), format=vs.YUV420P8)
        frames = [blank.get_frame(0).copy() for _ in self.loop]
        for frame, samples in zip(frames, self.loop, strict=True):
            luma, chroma = np.split(samples, [self.width * self.height])
            for index, values in enumerate([luma, *np.split(chroma, 2)]):
                plane = np.asarray(frame[index])
                plane[:] = values.reshape(plane.shape)
        return blank.std.ModifyFrame(blank, lambda n, f: frames[n])

    def score_plugin(self, plugin: Plugin) -> float:
        lumas = np.array([np.array(frame[0]).ravel() for frame in plugin(self.clip[: len(self.frames)]).frames()])
        errors = lumas.astype(np.float32) - self.samples[:, : self.width * self.height]
        return float(10 * np.log10(255**2 / np.mean(errors**2)))

    def measure_plugin(self, plugin: Plugin) -> Result:
        psnr = self.score_plugin(plugin)
        warm_up = 2 * len(self.loop)
        moments: list[float] = []
        for _ in plugin(self.clip * MOST_FRAMES).frames():
            moments.append(time.perf_counter())
            if len(moments) > 2 * warm_up and moments[-1] - moments[warm_up] > TIMED_SECONDS:
                break
        return Result(psnr, (len(moments) - 1 - warm_up) / (moments[-1] - moments[warm_up]))


def contenders(tool: str, trial: Trial, middle: Trial, sigma: float) -> dict[str, Callable[[], Result]]:
    def tool_command(options: list[str], source: Path, output: str) -> list[str]:
        return [tool, str(source), output, "--quiet", *options]

    def tuned_filter(graph: str, multiples: tuple[float, ...]) -> Result:
        commands: list[Command] = [partial(filter_command, graph.format(max(1, m * sigma))) for m in multiples]
        with ThreadPoolExecutor() as pool:
            scores = list(pool.map(middle.score, commands))
        return trial.measure(commands[scores.index(max(scores))])

    def tuned_plugin(plugin: Callable[[float, Any], Any], strengths: list[float]) -> Result:
        return trial.measure_plugin(max((partial(plugin, strength) for strength in strengths), key=middle.score_plugin))

    return {
        **{
            f"avdenoise {preset}": partial(trial.measure, partial(tool_command, ["--preset", preset]), is_on_gpu=True)
            for preset in PRESETS
        },
        "avdenoise medium, CPU": partial(trial.measure, partial(tool_command, ["--device", "cpu"])),
        "av-denoise": partial(tuned_plugin, av_denoise, [0.45, 0.7, 1]),
        "MVTools": partial(tuned_plugin, mvtools, [multiple * sigma for multiple in (80, 120, 160, 240)]),
        **{name: partial(tuned_filter, graph, multiples) for name, (graph, multiples) in FILTERS.items()},
    }


def plot(results: dict[str, Result], title: str, chart: Path) -> None:
    figure, axes = pyplot.subplots(figsize=(8.5, 4.2), layout="constrained")
    for name, result in results.items():
        color = "tab:blue" if name.startswith("avdenoise") else "dimgray"
        axes.scatter(result.fps, result.psnr, color=color)
        axes.annotate(name, (result.fps, result.psnr), (-6, -3), textcoords="offset points", color=color, ha="right")
    axes.set(xscale="log", xlabel="frames a second", ylabel="luma PSNR (dB)", title=title)
    axes.margins(x=0.2, y=0.1)
    axes.grid(alpha=0.3)
    figure.savefig(chart, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, help="clean footage")
    parser.add_argument("--chart", type=Path, default=Path("compare.png"), help="its figures go beside it, as JSON")
    parser.add_argument("--only", default="", help="a pattern for the names to measure; the others keep their figures")
    parser.add_argument("--tool", default=str(Path(__file__).resolve().parents[1] / "build/bin/avdenoise"))
    parser.add_argument("--machine", default="this machine", help="for the title")
    parser.add_argument("--frames", type=int, default=20)
    parser.add_argument("--sigma", type=float, default=10, help="of the white noise that is added")
    arguments = parser.parse_args()

    figures = arguments.chart.with_suffix(".json")
    stored = json.loads(figures.read_text()) if arguments.only and figures.exists() else {}
    results = {name: Result(**values) for name, values in stored.items()}
    with tempfile.TemporaryDirectory() as scratch:
        clip = (arguments.clip, arguments.frames, arguments.sigma)
        trial = Trial(Path(scratch, "whole"), *clip)
        middle = Trial(Path(scratch, "middle"), *clip, "crop='min(iw,384)':'min(ih,384)'")
        for name, measure in contenders(arguments.tool, trial, middle, arguments.sigma).items():
            if not re.search(arguments.only, name):
                continue
            result = measure()
            results[name] = Result(round(result.psnr, 2), round(result.fps, 1))
            print(f"{name:28}{result.psnr:7.2f} dB{result.fps:9.1f} fps", flush=True)
            figures.write_text(json.dumps({key: asdict(value) for key, value in results.items()}, indent=2) + "\n")
    title = f"{trial.width}x{trial.height}, white noise of sigma {arguments.sigma:g}, {arguments.machine}"
    plot(results, title, arguments.chart)


if __name__ == "__main__":
    main()
