"""Still colour pictures for the generated videos to look at: photographs, dead leaves, line art and text."""

import math
import multiprocessing
import string
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor
from torch.nn import functional

SIDE = 512
OVERSAMPLING = 2
CANVAS = SIDE * OVERSAMPLING
LABELS = 4096
INK = LABELS - 1


def draw_leaves(draw: ImageDraw.ImageDraw, rng: np.random.Generator, smallest: float) -> None:
    """Overlapping shapes whose sizes follow a power law, as objects in photographs do."""
    count = int(min(20000, 3e5 / smallest**2))
    radii = smallest / np.sqrt(1 - rng.random(count) * (1 - (smallest / 300) ** 2))
    is_built = rng.random() < 0.35  # Walls and windows share two directions.
    heading = rng.choice([0, rng.uniform(0, math.pi)])
    longest = rng.choice([3, 8, 30])
    for radius in radii:
        corners = 4 if is_built else int(rng.choice([3, 4, 5, 14, 14]))
        turn = heading + rng.integers(2) * math.pi / 2 if is_built else rng.uniform(0, math.pi)
        stretch = longest ** (rng.random() / 2)
        angles = (np.arange(corners) + 0.5) * (2 * math.pi / corners)
        outline = (np.cos(angles) * stretch + 1j * np.sin(angles) / stretch) * radius * np.exp(1j * turn)
        outline += complex(*rng.uniform(0, CANVAS, 2))
        label = int(rng.integers(INK))
        # Some shapes come in rows, like railings or bricks.
        for copy in range(int(rng.integers(3, 14)) if rng.random() < (0.1 if is_built else 0.01) else 1):
            moved = outline + copy * 2.6j * radius / stretch * np.exp(1j * turn)
            draw.polygon(list(zip(moved.real, moved.imag, strict=True)), fill=label)


def draw_strokes(draw: ImageDraw.ImageDraw, rng: np.random.Generator) -> None:
    for _ in range(int(rng.integers(20, 200))):
        steps = np.exp(1j * (rng.uniform(0, 7) + np.cumsum(rng.normal(rng.normal(0, 0.1), 0.1, 20))))
        path = complex(*rng.uniform(0, CANVAS, 2)) + np.cumsum(steps) * rng.uniform(3, 20)
        draw.line(list(zip(path.real, path.imag, strict=True)), fill=INK, width=int(rng.integers(1, 7)))


def draw_text(draw: ImageDraw.ImageDraw, rng: np.random.Generator) -> None:
    draw.fontmode = "1"
    for _ in range(int(rng.integers(10, 50))):
        text = "".join(rng.choice(list(string.ascii_letters + "   .,0123"), 30))
        font = ImageFont.load_default(int(rng.integers(16, 90)))
        draw.text((rng.uniform(-200, CANVAS), rng.uniform(0, CANVAS)), text, fill=int(INK - rng.integers(2)), font=font)


def draw_labels(seed: int) -> NDArray[np.int16]:
    """Which shape is on top at each pixel."""
    rng = np.random.default_rng(seed)
    image = Image.new("I", (CANVAS, CANVAS))
    draw = ImageDraw.Draw(image)
    is_drawing = rng.random() < 0.15
    draw_leaves(draw, rng, rng.uniform(15, 50) if is_drawing else 1.5 * 10 ** rng.random())
    if is_drawing or rng.random() < 0.15:
        draw_strokes(draw, rng)
    if rng.random() < 0.12:
        draw_text(draw, rng)
    return np.asarray(image).astype(np.int16)


def draw_many(rng: np.random.Generator, count: int) -> list[NDArray[np.int16]]:
    """On every core. Call this before CUDA starts, which a fork does not survive."""
    with multiprocessing.get_context("fork").Pool() as pool:
        return pool.map(draw_labels, rng.integers(1 << 31, size=count).tolist(), 1)


def frequencies(rng: np.random.Generator, stretch: float) -> Tensor:
    """The distance of each FFT bin from zero, measured along a random direction `stretch` times as keenly."""
    axis = torch.fft.fftfreq(SIDE)
    turn = rng.uniform(0, math.pi)
    along = axis[:, None] * math.cos(turn) + axis * math.sin(turn)
    across = axis * math.cos(turn) - axis[:, None] * math.sin(turn)
    return torch.hypot(along * stretch, across) + 1 / SIDE


def cloud(rng: np.random.Generator, slope: float, channels: int = 1, stretch: float = 1) -> Tensor:
    """Noise of unit variance whose amplitude falls as frequency to the power of `slope`."""
    spectrum = torch.fft.fft2(torch.randn(channels, SIDE, SIDE)) / frequencies(rng, stretch) ** slope
    spectrum[:, 0, 0] = 0
    values: Tensor = torch.fft.ifft2(spectrum).real
    return values / values.std()


def grating(rng: np.random.Generator) -> Tensor:
    """Stripes or a lattice in perspective, like a tower's windows, where motion can lock onto the wrong period."""
    y, x = torch.meshgrid(*[torch.arange(SIDE) - SIDE / 2] * 2, indexing="ij")
    depth = 1 + (x * rng.uniform(-0.6, 0.6) + y * rng.uniform(-0.6, 0.6)) / SIDE
    turn, hardness = rng.normal(0, 0.05 if rng.random() < 0.7 else 1), 4 ** rng.random()
    stripes = torch.zeros(SIDE, SIDE)
    for angle in rng.permutation([turn, turn + math.pi / 2])[: rng.integers(1, 3)]:
        phase = (x * math.cos(angle) + y * math.sin(angle)) / depth * (2 * math.pi / (2.6 * 4 ** rng.random()))
        stripes += torch.tanh(hardness * torch.sin(phase))
    return stripes * rng.uniform(5, 30)


def photographs(folder: Path) -> list[Tensor]:
    """Y, U and V about zero, of each picture that `fetch_photographs.py` wrote."""
    images = (np.array(Image.open(path).convert("YCbCr"), np.float32) for path in sorted(folder.glob("*.jpg")))
    planes = [torch.as_tensor(image).permute(2, 0, 1).contiguous() for image in images]
    if not planes:
        raise FileNotFoundError(f"there are no photographs in {folder}")
    return [picture - picture.mean((1, 2), keepdim=True) for picture in planes]


def paint(drawn: NDArray[np.int16], rng: np.random.Generator) -> Tensor:
    """Y, U and V about zero, of shape (3, SIDE, SIDE), with a colour, a shading and textures for each shape."""
    labels = torch.as_tensor(drawn).long()
    colorfulness = 0.5 * rng.random() ** 1.5
    tints = torch.tensor([1, colorfulness, colorfulness])[:, None, None]

    def by_shape(values: Tensor) -> Tensor:
        return functional.avg_pool2d(values[:, labels], OVERSAMPLING)

    colors = torch.randn(3, LABELS) * rng.uniform(12, 50)
    colors[0, INK] = -90
    flat = by_shape(colors)
    picture = flat.clone()
    picture += by_shape(torch.randn(1, LABELS)) * cloud(rng, 2, 3) * rng.uniform(0, 25)
    picture += cloud(rng, 2, 3) * rng.uniform(0, 25)
    for _ in range(2):
        texture = cloud(rng, rng.uniform(0.3, 1.5), 3, 6 ** (rng.random() ** 3))
        texture *= torch.exp(cloud(rng, 1.5) * rng.uniform(0, 0.6))
        picture += by_shape(torch.rand(1, LABELS) ** 2) * texture * 45 * rng.random() ** 1.5
    if rng.random() < 0.3:
        for _ in range(2):
            picture += by_shape(torch.randn(1, LABELS) * (torch.rand(1, LABELS) < 0.3)) * grating(rng)
    # Most of the detail within a shape is light and shade, which scales the shape's colour along with its luma.
    picture[1:] = flat[1:].lerp(picture[1:], rng.random() ** 1.5) + flat[1:] * (picture[:1] - flat[:1]) / 110
    picture *= tints
    picture[1:] += picture[:1] * torch.randn(2, 1, 1) * 0.08

    # The lens blurs, and some cameras sharpen.
    radius = frequencies(rng, 1.5 ** rng.random()) * math.pi
    response = torch.exp(-2 * (radius * 1.3 * rng.random() ** 2.5) ** 2)
    response *= 1 + (rng.random() < 0.3) * rng.random() * (1 - torch.exp(-2 * radius**2))
    blurred: Tensor = torch.fft.ifft2(torch.fft.fft2(picture) * response).real
    return blurred
