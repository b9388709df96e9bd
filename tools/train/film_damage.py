"""What happens to film and tape in one frame, and the things in a picture that look like it.

Videos are luma alone, as arrays of (frames, height, width) in 8-bit levels. Places are complex, as x + iy.
"""

import math
import string
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from fields import log_uniform

Video = NDArray[np.float32]
Places = NDArray[np.complex64]
Rng = np.random.Generator
Shape = Callable[[Places], Video]  # The opacity at each offset from a middle.

CRISP_SHARE = 0.15  # Of reels. Without specks that end as sharply as lettering does, those are taken for lettering.


def turn(angle: float) -> complex:
    return complex(math.cos(angle), math.sin(angle))


def stamp(frame: Video, middle: complex, reach: float, shape: Shape, paint: float | Shape) -> None:
    """Lays a shape that ends within `reach` of its middle over a frame."""
    rows, columns = (
        np.arange(max(int(at - reach) - 1, 0), min(int(at + reach) + 3, size))
        for at, size in zip((middle.imag, middle.real), frame.shape, strict=True)
    )
    if len(rows) and len(columns):
        offsets = (columns + 1j * rows[:, None] - middle).astype(np.complex64)
        window = frame[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        window += shape(offsets) * ((paint(offsets) if callable(paint) else paint) - window)


def edge(inside: Video, softness: float) -> Video:
    """The opacity at so many pixels inside an outline."""
    return np.clip(0.5 + inside / softness, 0, 1).astype(np.float32)


def stroke(points: list[complex], radius: float, softness: float, opacity: float = 1) -> Shape:
    """A line with round ends through the points."""
    starts, steps = np.array(points[:-1], np.complex64), np.diff(points).astype(np.complex64) + 1e-3

    def shape(offsets: Places) -> Video:
        relative = offsets[..., None] - starts
        distances = np.abs(relative - np.clip((relative / steps).real, 0, 1) * steps).min(-1)
        return edge(radius - distances, softness) * opacity

    return shape


def speck(rng: Rng, radius: float, opacity: float, is_crisp: bool) -> Shape:
    """A ragged patch of about this radius, which ends within three times that."""
    stretch, heading = 1 + rng.random() ** 3, turn(rng.uniform(0, 7))
    softness = log_uniform(rng, 0.02, 0.5) if is_crisp else rng.uniform(0.8, 1.6) + radius * 0.35 * rng.random()
    orders = np.arange(2, 7)
    depths, phases = rng.random(5) * rng.uniform(0, 0.6) / orders, rng.uniform(0, 7, 5)

    def shape(offsets: Places) -> Video:
        turned = offsets * heading
        turned = turned.real / stretch + 1j * turned.imag * stretch
        outline = radius * (1 + (depths * np.cos(np.angle(turned)[..., None] * orders + phases)).sum(-1))
        return edge(outline - np.abs(turned), softness) * opacity

    return shape


def damaged(video: Video, rng: Rng) -> Video:
    """With dust, blotches, hairs and a tape's dropouts, each in one frame. Some reels have none, and some have much."""
    result = video.copy()
    _, height, width = video.shape
    amount = height * width * log_uniform(rng, 3e-5, 9e-4) * (rng.random() < 0.8)
    kinds = rng.dirichlet([0.2, 0.1, 0.1, 3] if rng.random() < 0.2 else [5, 1.2, 0.8, 0.1])
    white_share, faintness = rng.beta(0.8, 0.8), rng.uniform(0.1, 0.5) if rng.random() < 0.2 else 1
    levels = rng.uniform(200, 250), rng.uniform(5, 35)
    is_crisp = rng.random() < CRISP_SHARE
    for frame in result:
        for kind in rng.choice(4, rng.poisson(amount * log_uniform(rng, 0.6, 1.6)), p=kinds):
            middle = complex(rng.uniform(0, width), rng.uniform(0, height))
            level, opacity = levels[int(rng.random() > white_share)], rng.uniform(0.35, 1) * faintness
            if kind < 2:
                radius = log_uniform(rng, 0.4, 2.8) if kind == 0 else log_uniform(rng, 2.5, 14)
                stamp(frame, middle, 3 * radius + 1, speck(rng, radius, opacity, is_crisp), level)
            elif kind == 2:
                length = log_uniform(rng, 10, 90)
                headings = rng.uniform(0, 7) + np.cumsum(rng.normal(rng.normal(0, 0.25), 0.2, 8))
                path = np.cumsum(np.exp(1j * headings)) * length / 8
                hair = stroke(list(path - path.mean()), rng.uniform(0.35, 1.1), 1, opacity)
                stamp(frame, middle, length / 2 + 2, hair, level)
            else:  # A dropout starts sharply, and may fade along its row.
                left, top = int(middle.real), int(middle.imag)
                row = frame[top : top + 1 + (rng.random() < 0.2), left : left + int(log_uniform(rng, 5, 120))]
                row += (level - row) * rng.uniform(0.6, 1) * np.linspace(1, rng.choice([1, 0.3]), row.shape[1])
    return result


def track(rng: Rng, video: Video, speed: float, jerk: float) -> list[complex]:
    """A place in each frame. `jerk` is the share by which the velocity changes from one to the next."""
    frames, height, width = video.shape
    changes = (rng.normal(0, jerk, frames) + 1j * rng.normal(0, jerk, frames)).cumsum()
    path = np.cumsum((1 + changes) * speed * turn(rng.uniform(0, 7)))
    return list(path - path[frames // 2] + complex(rng.uniform(0, width), rng.uniform(0, height)))


def add_birds(video: Video, rng: Rng) -> None:
    """Small, fast things that change shape."""
    level = rng.uniform(10, 60) if rng.random() < 0.6 else rng.uniform(170, 245)
    for _ in range(int(log_uniform(rng, 1, 5))):
        span, beat, phase = log_uniform(rng, 1.5, 9), rng.uniform(0.5, 2.8), rng.uniform(0, 7)
        radius, heading = max(span * rng.uniform(0.12, 0.4), 0.6), turn(rng.normal(0, 0.4))
        for time, middle in enumerate(track(rng, video, log_uniform(rng, 3, 28), 0.15 * rng.random())):
            wing = span * turn(0.9 * math.sin(beat * time + phase))
            points = [-wing.conjugate() * heading, 0j, wing * heading]
            stamp(video[time], middle, span + radius + 1, stroke(points, radius, 1.3), level)


def pattern_at(still: Video, places: Places) -> Video:
    """A picture about its mean, repeated without end."""
    return np.asarray(
        still[places.imag.astype(int) % len(still), places.real.astype(int) % still.shape[1]] - still.mean()
    )


def add_limbs(video: Video, rng: Rng) -> None:
    """Bodies with patterned limbs that swing, cross, and uncover what lies behind them."""
    still = video[0].copy()
    for _ in range(int(rng.integers(1, 6))):
        size = log_uniform(rng, 8, 36)
        path, rate = track(rng, video, log_uniform(rng, 0.7, 16), 0.5 * rng.random()), rng.uniform(0.2, 0.9)
        for _ in range(int(rng.integers(2, 6))):
            joint, angle = size * complex(*rng.normal(0, 0.4, 2)), rng.normal(math.pi / 2, 0.8)
            swing, phase, radius = rng.uniform(0.1, 0.9), rng.uniform(0, 7), size * log_uniform(rng, 0.05, 0.35)
            level, contrast = rng.uniform(20, 230), 1.5 * rng.random() ** 2
            source, softness = complex(*rng.uniform(0, 200, 2)), log_uniform(rng, 1, 5)
            for time, middle in enumerate(path):
                heading = turn(angle + swing * math.sin(rate * time + phase))

                def paint(
                    offsets: Places, at: tuple[complex, complex, float, float] = (heading, source, level, contrast)
                ) -> Video:
                    return np.asarray(at[2] + at[3] * pattern_at(still, offsets / at[0] + at[1]), np.float32)

                limb = stroke([-size * heading / 2, size * heading / 2], radius, softness)
                stamp(video[time], middle + joint + size * heading / 2, size / 2 + radius + 2, limb, paint)


def add_floor(video: Video, rng: Rng) -> None:
    """Planks or paving that a camera travels over. Their gaps are thin lines that no block's vector follows."""
    _, height, width = video.shape
    horizon, focal = height * rng.uniform(-1.5, 0.4), height * log_uniform(rng, 8, 60)
    rows = np.arange(height * 3)[:, None] / 3 - horizon  # Each row is the mean of three rays.
    across = (np.arange(width) - width * rng.uniform(0, 1)) / np.maximum(rows, 1)
    depths = focal * height / 8 / np.maximum(rows, 1) * (1 + across * rng.normal(0, 0.04))
    is_floor = (rows > 8) & (np.abs(across) < log_uniform(rng, 0.6, 5))
    level, gap, speed = rng.uniform(50, 190), rng.uniform(0.06, 0.3), log_uniform(rng, 0.3, 12)
    shades = level + rng.normal(0, log_uniform(rng, 1, 10), 256)
    gap_shades = level * (1 - rng.random(256) ** 3 * rng.uniform(0.2, 0.9))
    cover, texture = is_floor.reshape(height, 3, width).mean(1), rng.uniform(0, 0.4)
    for time, frame in enumerate(video):
        part, whole = np.modf(depths / 8 + speed * time)
        plank = whole.astype(int) % 256
        floor = np.where(part < gap, gap_shades[plank], shades[plank]).reshape(height, 3, width).mean(1)
        frame += cover * (floor + texture * (frame - frame.mean()) - frame)


def add_posts(video: Video, rng: Rng) -> None:
    """Posts, rails and ropes that a travelling camera passes. Near ones move by more than their width, and grow."""
    frames, height, width = video.shape
    still, vanishing = video[0].copy(), complex(width * rng.uniform(-1, 2), height * rng.uniform(-0.3, 0.7))
    approach, slide = log_uniform(rng, 0.02, 0.25) * (rng.random() < 0.7), rng.normal(0, 14) * (rng.random() < 0.5)
    level, softness = rng.uniform(15, 90) if rng.random() < 0.7 else rng.uniform(90, 235), log_uniform(rng, 1, 4)
    for _ in range(int(log_uniform(rng, 1, 12))):
        nearness, middle = rng.uniform(0.3, 1.3), complex(rng.uniform(0, width), rng.uniform(0, height))
        is_post = rng.random() < 0.7
        heading = turn(rng.normal(math.pi / 2, 0.2) if is_post else rng.uniform(0, 7))
        length, radius = log_uniform(rng, 20, 130), log_uniform(rng, 1.2, 13) if is_post else log_uniform(rng, 0.5, 3)
        shade, contrast = level + rng.normal(0, 12), 0.6 * rng.random() ** 2
        source, roundness = complex(*rng.uniform(0, 200, 2)), rng.normal(0, 10) / radius
        for time in range(frames):
            growth = 1 / max(1 - approach * nearness * (time - frames / 2), 0.4)

            def paint(
                offsets: Places,
                at: tuple[complex, complex, float, float, float] = (
                    heading * growth,
                    source,
                    shade,
                    contrast,
                    roundness,
                ),
            ) -> Video:
                places = offsets / at[0]
                return np.asarray(at[2] + at[3] * pattern_at(still, places + at[1]) + at[4] * places.imag, np.float32)

            end = heading * growth * length / 2
            place = vanishing + (middle - vanishing + slide * nearness * (time - frames / 2)) * growth
            stamp(
                video[time],
                place,
                abs(end) + growth * radius + 2,
                stroke([-end, end], growth * radius, softness),
                paint,
            )


def add_spray(video: Video, rng: Rng) -> None:
    """A crowd of drops or glints in one part of the picture, each of which lasts a few frames."""
    frames, height, width = video.shape
    path, spread = track(rng, video, log_uniform(rng, 0.5, 8), 0.2), log_uniform(rng, 6, 40)
    flow, level, size = complex(*rng.normal(0, 5, 2)), rng.uniform(170, 245), log_uniform(rng, 0.6, 2)
    for _ in range(int(min(spread**2 * log_uniform(rng, 0.1, 0.5), height * width / 100))):
        birth, life = rng.uniform(-1, frames), rng.uniform(1.5, 5)
        start, velocity = spread * complex(*rng.normal(0, 0.7, 2)), flow + complex(*rng.normal(0, 2.5, 2))
        radius, opacity = size * log_uniform(rng, 0.5, 1.8), rng.uniform(0.3, 1)
        for time in range(max(math.ceil(birth), 0), min(math.ceil(birth + life), frames)):
            drop = stroke([0j, velocity / 4], radius, 1.5, opacity * math.sin(math.pi * (time - birth) / life))
            stamp(video[time], path[time] + start + velocity * (time - birth), radius + abs(velocity), drop, level)


def lettering(lines: list[str], size: int, spacing: int, is_blocky: bool) -> Video:
    """The ink of lines of text with a fixed pitch. Blocky letters are a character generator's."""
    scale = max(size // 8, 1) if is_blocky else 1
    size = 8 if is_blocky else size
    pitch, font = round(size * 0.7), ImageFont.load_default(size)
    image = Image.new("L", (pitch * max(map(len, lines)) + 2, (size + spacing) * len(lines) + 2))
    draw = ImageDraw.Draw(image)
    draw.fontmode = "1" if is_blocky else "L"
    for row, line in enumerate(lines):
        for column, letter in enumerate(line):
            draw.text((1 + column * pitch, row * (size + spacing)), letter, fill=255, font=font)
    return np.asarray(image, np.float32).repeat(scale, 0).repeat(scale, 1) / np.float32(255)


def paste(frame: Video, ink: Video, left: int, top: int, level: float) -> None:
    ink = ink[max(-top, 0) :, max(-left, 0) :]
    window = frame[max(top, 0) :, max(left, 0) :][: len(ink), : ink.shape[1]]
    window += ink[: len(window), : window.shape[1]] * (level - window)


def add_counters(video: Video, rng: Rng) -> None:
    """Burnt-in timecode, whose last digits are new in each frame."""
    _, height, width = video.shape
    for _ in range(int(rng.integers(1, 4))):
        size, is_blocky, has_box = int(log_uniform(rng, 9, 30)), rng.random() < 0.5, rng.random() < 0.6
        left, top, digits = int(rng.integers(width // 2)), int(rng.integers(height - 8)), int(rng.integers(2, 7))
        ink_level, box_level = rng.permutation([rng.uniform(190, 245), rng.uniform(10, 40)])
        start, step = int(rng.integers(10**8, 10**9)), int(rng.choice([1, 1, 2, 40, 33]))
        for time, frame in enumerate(video):
            ink = lettering([str(start + step * time)[-digits:]], size, 0, is_blocky)
            if has_box:
                paste(frame, np.ones((len(ink) + 4, ink.shape[1] + 4), np.float32), left - 2, top - 2, box_level)
            paste(frame, ink, left, top, ink_level)


def add_titles(video: Video, rng: Rng) -> None:
    """Text that rolls up or crawls sideways, over the picture or over black."""
    frames, height, width = video.shape
    size, letters = int(log_uniform(rng, 9, 24)), rng.choice([string.ascii_letters, string.digits])
    lines = ["".join(rng.choice(list(letters + " " * (len(letters) // 5)), 26)) for _ in range(12)]
    ink = lettering(lines, size, int(rng.integers(2, 12)), rng.random() < 0.5)
    if rng.random() < 0.4:  # Heavy, close type, in which the motion search can lock onto the wrong line.
        scale, gaps = (
            int(rng.integers(1, 4)),
            np.array([[0, 0], [0, rng.integers(2, 7)], [0, 0], [0, rng.integers(1, 3)]]),
        )
        glyphs = np.pad(rng.random((24, rng.integers(5, 8), 40, rng.integers(3, 6))) < rng.uniform(0.4, 0.7), gaps)
        ink = glyphs.reshape(24 * glyphs.shape[1], -1).repeat(scale, 0).repeat(scale, 1).astype(np.float32)
    step = int(rng.integers(1, 15)) * (1j if rng.random() < 0.75 else 1)
    start, level = complex(rng.integers(-20, width // 3), rng.integers(-20, height // 2)), rng.uniform(190, 245)
    if rng.random() < 0.6:
        video[:] = rng.uniform(10, 40)
    for time in range(frames):
        place = start - step * time
        paste(video[time], ink, int(place.real), int(place.imag), level)


def with_lookalikes(video: Video, rng: Rng) -> Video:
    """With things that belong to the picture, though the frames next to each do not show them in the same place."""
    result = video.copy()
    lookalikes = {
        add_floor: 0.12,
        add_posts: 0.3,
        add_limbs: 0.45,
        add_spray: 0.15,
        add_birds: 0.55,
        add_titles: 0.13,
        add_counters: 0.15,
    }
    for add, odds in lookalikes.items():
        if rng.random() < odds:
            add(result, rng)
    return result
