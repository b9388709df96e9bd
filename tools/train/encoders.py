"""Real encoders, through the `ffmpeg` on the PATH."""

import subprocess
from dataclasses import dataclass

import numpy as np
import torch

from fields import Planes, log_uniform, subsampling_of

PIXEL_FORMATS = {(1, 1): "yuv420p", (1, 0): "yuv422p", (0, 0): "yuv444p"}
# Each codec's odds, and its quantisers or rate factors when it has bits enough and when it is starved of them.
CODECS = {
    "libx264": (0.45, (15, 31), (13, 39)),
    "libx265": (0.15, (15, 31), (12, 38)),
    "mpeg2video": (0.16, (2, 12), (2, 26)),
    "mpeg4": (0.12, (2, 12), (2, 26)),
    "flv": (0.03, (2, 12), (3, 20)),
    "mjpeg": (0.09, (2, 9), (2, 26)),
}
ONLY_420 = {"mpeg4", "flv"}
X265_TREE_SIDE = 64  # It can crash on a picture that is no wider.


@dataclass
class Coding:
    """The encodes that a video went through, in turn."""

    options: list[list[str]]  # FFmpeg's.
    crop: tuple[int, int] = (0, 0)  # Even rows and columns by which a later crop moved the codec's grid.


def choose_encoder(rng: np.random.Generator, like: Planes, is_starved: bool) -> list[str]:
    subsampling = subsampling_of(like)
    names = [name for name in CODECS if subsampling == (1, 1) or name not in ONLY_420]
    if subsampling == (0, 0):
        names.remove("mpeg2video")
    if like[0].shape[2] <= X265_TREE_SIDE:
        names.remove("libx265")
    odds = np.array([CODECS[name][0] for name in names])
    name = str(rng.choice(names, p=odds / odds.sum()))
    _, ample, starved = CODECS[name]
    low, high = starved if is_starved else ample
    # An error grows with the log of a quantiser, as it does with a rate factor itself.
    quality = str(int(rng.uniform(low, high) if name.startswith("libx") else log_uniform(rng, low, high) + 0.4))
    options = ["-c:v", name, "-g", str(rng.choice([1, 5, 7, 9, 10, 12, 12, 15, *[250] * 8]))]
    b_frames = ["-bf", str(rng.choice([0, 2, 3, 4]))]
    if name == "libx264":
        profile = ["-profile:v", "baseline"] if subsampling == (1, 1) and rng.random() < 0.15 else b_frames
        preset = str(rng.choice(["superfast", "veryfast", "veryfast", "medium", "medium"]))
        return [*options, "-preset", preset, "-crf" if rng.random() < 0.85 else "-qp", quality, *profile]
    if name == "libx265":
        quiet = ["-x265-params", "log-level=error:pools=none:frame-threads=1"]
        return [*options, "-preset", str(rng.choice(["superfast", "veryfast"])), *quiet, "-crf", quality, *b_frames]
    if name == "mjpeg":
        return [*options, "-strict", "-1", "-color_range", "tv", "-q:v", quality]
    return [*options, "-q:v", quality, *([] if name == "flv" else b_frames)]


def choose_coding(rng: np.random.Generator, like: Planes, is_starved: bool) -> Coding:
    """What a phone, a security camera, a disc, a broadcast or the web would do. Some video is then copied once more."""
    options = [choose_encoder(rng, like, is_starved)]
    if rng.random() < 0.12:
        options.append(["-c:v", "libx264", "-preset", "veryfast", "-crf", str(rng.integers(16, 26))])
    rows, columns = (2 * rng.integers(4, size=2) * (rng.random() < 0.12)).tolist()
    return Coding(options, (rows, columns))


def round_trip(planes: Planes, coding: Coding) -> Planes:
    """The planes after rounding to 8 bits, encoding and decoding."""

    def ffmpeg(source: list[str], result: list[str], data: bytes) -> bytes:
        command = ["ffmpeg", "-v", "error", "-threads", "1", *source, "-i", "-", "-threads", "1", *result, "-"]
        return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout

    def rolled(videos: Planes, sign: int) -> Planes:
        shifts = [
            (sign * coding.crop[0] * p.shape[1] // height, sign * coding.crop[1] * p.shape[2] // width) for p in videos
        ]
        return [plane.roll(shift, (1, 2)) for plane, shift in zip(videos, shifts, strict=True)]

    frames, height, width = planes[0].shape
    pixel_format = ["-pix_fmt", PIXEL_FORMATS[subsampling_of(planes)]]
    samples = torch.cat([plane.flatten(1) for plane in rolled(planes, 1)], 1).round().clamp(0, 255)
    data, source = samples.byte().cpu().numpy().tobytes(), ["-f", "rawvideo", *pixel_format, "-s", f"{width}x{height}"]
    for options in coding.options:
        coded = ffmpeg(source, [*options, *pixel_format, "-f", "nut"], data)
        # Without a pixel format, the samples come out as they were coded, whatever range the codec declares.
        data = ffmpeg(["-f", "nut"], ["-fps_mode", "passthrough", "-f", "rawvideo"], coded)
    rows = torch.frombuffer(bytearray(data), dtype=torch.uint8).to(planes[0].device).view(frames, -1).float()
    parts = rows.split([plane[0].numel() for plane in planes], 1)
    return rolled([part.reshape(plane.shape) for part, plane in zip(parts, planes, strict=True)], -1)
