"""Real encoders, through the `ffmpeg` on the PATH."""

import subprocess

import numpy as np
import torch

from fields import Planes


def choose_encoder(rng: np.random.Generator) -> list[str]:
    """FFmpeg's output options for something that a phone, a security camera, a disc or an old camcorder would use."""
    structure = ["-bf", str(rng.choice([0, 2, 3])), "-g", str(rng.choice([5, 7, 9, 12, 15, 250, 250]))]
    kind = rng.random()
    if kind < 0.28:
        return ["-c:v", "mpeg2video" if kind < 0.23 else "mpeg4", "-q:v", str(rng.integers(2, 12)), *structure]
    if kind < 0.31:
        return ["-c:v", "mpeg2video", "-g", "1", "-q:v", str(rng.integers(2, 9))]
    quality = ["-crf", str(rng.integers(15, 32))]
    if kind < 0.37:
        quiet = ["-x265-params", "log-level=error:pools=none:frame-threads=1"]
        return ["-c:v", "libx265", "-preset", "superfast", *quiet, *quality, *structure]
    return ["-c:v", "libx264", "-preset", str(rng.choice(["superfast", "veryfast", "medium"])), *quality, *structure]


def round_trip(planes: Planes, options: list[str]) -> Planes:
    """The planes after encoding and decoding. They must hold whole levels."""

    def ffmpeg(source: list[str], result: list[str], data: bytes) -> bytes:
        command = ["ffmpeg", "-v", "error", "-threads", "1", *source, "-i", "-", "-threads", "1", *result, "-"]
        return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout

    frames, height, width = planes[0].shape
    raw = ["-f", "rawvideo", "-pix_fmt", "yuv420p"]
    samples = torch.cat([plane.flatten(1) for plane in planes], 1).byte().cpu().numpy().tobytes()
    coded = ffmpeg([*raw, "-s", f"{width}x{height}"], [*options, "-f", "nut"], samples)
    decoded = bytearray(ffmpeg(["-f", "nut"], ["-fps_mode", "passthrough", *raw], coded))
    rows = torch.frombuffer(decoded, dtype=torch.uint8).to(planes[0].device).view(frames, -1).float()
    parts = rows.split([plane[0].numel() for plane in planes], 1)
    return [part.reshape(plane.shape) for part, plane in zip(parts, planes, strict=True)]
