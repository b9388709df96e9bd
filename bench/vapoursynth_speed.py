#!/usr/bin/env python3
"""Times the VapourSynth plugin on noisy, moving 4:2:0 frames that are served from memory and read in order.

Needs only VapourSynth. The source's own speed is the most that this reader can show.
"""

import argparse
import ctypes
import itertools
import random
import time
from concurrent.futures import Future
from statistics import NormalDist

import vapoursynth as vs

core = vs.core

# The loop plays forwards and backwards, with fresh noise in every frame, as in avdenoise_bench.
LOOP_FRAMES = 24
SIGMA = 6
PIXELS_A_FRAME = (2.3, 0.6)
TEXTURE_SCALE = 12


def random_frame(width: int, height: int, sigma: float, seed: int) -> vs.VideoNode:
    """Gaussian noise round 128."""
    levels = bytes(round(NormalDist(128, sigma).inv_cdf((i + 0.5) / 256)) for i in range(256))
    blank = core.std.BlankClip(width=width, height=height, length=1, format=vs.YUV420P8)
    frame = blank.get_frame(0).copy()
    chance = random.Random(seed)
    for plane in range(3):
        size = frame.get_stride(plane) * frame[plane].shape[0]
        ctypes.memmove(frame.get_write_ptr(plane), chance.randbytes(size).translate(levels), size)
    return core.std.ModifyFrame(blank, blank, lambda n, f: frame)


def make_source(width: int, height: int, depth: int, length: int) -> vs.VideoNode:
    texture = random_frame(2 * (width // TEXTURE_SCALE), 2 * (height // TEXTURE_SCALE), 30, LOOP_FRAMES)
    window = {"src_width": width / TEXTURE_SCALE, "src_height": height / TEXTURE_SCALE}
    frames = []
    for n in range(LOOP_FRAMES):
        left, top = (min(n, LOOP_FRAMES - n) * speed / TEXTURE_SCALE for speed in PIXELS_A_FRAME)
        clean = core.resize.Bicubic(texture, width, height, src_left=left, src_top=top, **window)
        frames.append(core.std.MergeDiff(clean, random_frame(width, height, SIGMA, n)))
    loop = core.resize.Point(core.std.Splice(frames), format=texture.format.replace(bits_per_sample=depth).id)
    core.std.SetVideoCache(loop, mode=1, fixedsize=True, maxsize=LOOP_FRAMES)
    return core.std.Loop(loop)[:length]


def measure(name: str, clip: vs.VideoNode, warm_up: int) -> None:
    """Keeps one request a thread in flight, as vspipe does. The ends only fill and drain, and are not timed."""
    requested, delivered = itertools.count(), itertools.count(1)
    marks = []
    done: Future[None] = Future()

    def request_next() -> None:
        if (n := next(requested)) < len(clip):
            clip.get_frame_async(n, receive)

    def receive(frame: vs.VideoFrame | None, error: Exception | None) -> None:
        if done.done():
            return
        if error:
            return done.set_exception(error)
        request_next()
        count = next(delivered)
        if count in (warm_up, len(clip) - warm_up):
            marks.append((count, time.perf_counter(), time.process_time()))
        if count == len(clip):
            done.set_result(None)

    for _ in range(core.num_threads):
        request_next()
    done.result()
    frames, seconds, cpu_seconds = (end - start for start, end in zip(*marks, strict=True))
    print(f"{name:10} {frames / seconds:10.1f} fps {1000 * cpu_seconds / frames:10.2f} ms of CPU time a frame")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plugin", help="the path of libavdenoise_vapoursynth.so")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--preset", default="medium")
    parser.add_argument("--frames", type=int, default=10_000, help="how many to time")
    parser.add_argument("--warm-up", type=int, default=200, help="untimed frames at each end, 30 or more")
    parser.add_argument("--size", type=int, nargs=2, default=(1920, 1080), metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--depth", type=int, default=8)
    parser.add_argument("--core-threads", type=int, default=core.num_threads, help="VapourSynth's threads")
    parser.add_argument("--threads", type=int, default=0, help="the CPU backend's threads")
    arguments = parser.parse_args()
    if arguments.frames < 1 or arguments.warm_up < 30:
        parser.error("--frames must be at least 1, and --warm-up at least 30")

    core.num_threads = arguments.core_threads
    core.std.LoadPlugin(arguments.plugin)
    width, height = arguments.size
    source = make_source(width, height, arguments.depth, arguments.frames + 2 * arguments.warm_up)
    denoised = core.avdenoise.Denoise(
        source, device=arguments.device, preset=arguments.preset, threads=arguments.threads
    )
    print(f"{width}x{height} {source.format.name}, {arguments.preset}, {core.num_threads} VapourSynth threads")
    measure("source", source, arguments.warm_up)
    measure("avdenoise", denoised, arguments.warm_up)


if __name__ == "__main__":
    main()
