"""Noise as sensors, film, tape and a camera's processing leave it. Real encoders add theirs in `encoders.py`."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fields import Planes, blurred, for_planes, grain, lingering, log_uniform, rectangle


@dataclass
class Texture:
    """What one plane's noise looks like. Each part's size is relative to the grain's."""

    across: float = 0  # The grain's blur in pixels. 0 is white noise.
    down: float = 0
    correlation: float = 0  # Between the grain of one frame and the next.
    white: float = 0
    patch_width: float = 0
    patches: float = 0
    patch_correlation: float = 0
    fixed_pixels: float = 0
    fixed_columns: float = 0
    rows: float = 0

    def draw(self, like: Tensor) -> Tensor:
        """Noise of about unit variance."""
        frames, height, width = like.shape
        noise = grain(like, self.across, self.down) if self.across else torch.randn_like(like)
        noise = lingering(noise, self.correlation)
        if self.patches:
            noise += lingering(grain(like, self.patch_width, self.patch_width), self.patch_correlation) * self.patches
        parts = (self.white, self.fixed_pixels, self.fixed_columns, self.rows)
        shapes = ((frames, height, width), (1, height, width), (1, 1, width), (frames, height, 1))
        for size, shape in zip(parts, shapes, strict=True):
            if size:
                noise += torch.randn(shape) * size
        return noise / math.hypot(1, self.patches, *parts)


def choose_textures(rng: np.random.Generator) -> tuple[Texture, Texture]:
    """For luma and for chroma."""
    luma, chroma = Texture(), Texture()
    if rng.random() < 0.62:
        width = 0.45 * 7.5 ** rng.random() ** 1.7
        stretch = log_uniform(rng, 1.5, 5) if rng.random() < 0.08 else 1
        correlation = rng.uniform(0.1, 0.6) * (rng.random() < 0.3)
        for texture, size in ((luma, width), (chroma, width * rng.uniform(0.5, 1.2))):
            texture.across, texture.down = size * math.sqrt(stretch), size / math.sqrt(stretch)
            texture.correlation, texture.white = correlation, 0.6 * rng.random() ** 2
        if rng.random() < 0.05:  # Tape smears colour noise along its lines.
            chroma.across, chroma.down = rng.uniform(3, 10), rng.uniform(0, 0.6)
    if rng.random() < 0.22:
        width, correlation = log_uniform(rng, 2, 9), rng.uniform(0, 0.8)
        for texture, size in ((luma, rng.uniform(0, 0.5)), (chroma, rng.uniform(0.3, 2))):
            texture.patch_width, texture.patches, texture.patch_correlation = width, size, correlation
    if rng.random() < 0.3:
        sizes = rng.uniform(0.2, 1.2, 3) * (rng.random(3) < 0.6)
        for texture in (luma, chroma) if rng.random() < 0.7 else (luma,):
            texture.fixed_pixels, texture.fixed_columns, texture.rows = sizes.tolist()
    return luma, chroma


def levels(luma: Tensor, rng: np.random.Generator, is_even: bool) -> Tensor:
    """The factor on sigma at each pixel: by brightness, by place and by frame."""
    gain = torch.exp((luma - 128) * (rng.normal(-0.8, 0.9) / 255 * (rng.random() < 0.35)))
    if is_even:
        return gain
    if rng.random() < 0.06:  # Shot noise in linear light.
        gain = (luma / 128).sqrt()
    frames, height, width = luma.shape
    if rng.random() < 0.2:
        knots = torch.randn(1, 1, *rng.integers(2, 4, 2).tolist()) * rng.uniform(0.2, 0.6)
        gain *= functional.interpolate(knots, (height, width), mode="bicubic", align_corners=True)[0].exp()
    if rng.random() < 0.12:  # An inset, or what lies round one, has less noise or none.
        inside = rectangle(luma, rng)
        gain *= 1 - (inside if rng.random() < 0.5 else 1 - inside) * min(rng.uniform(0.5, 1.25), 1)
    if rng.random() < 0.04:
        gain[int(rng.integers(frames)) :] *= log_uniform(rng, 0.35, 2.5)
    return gain


def processed(noise: Tensor, core: float, sharpening: float) -> Tensor:
    """A camera's own noise reduction removes what is small, and its sharpening makes specks of the rest."""
    noise = noise - noise.clamp(-core, core) * 0.85
    noise = noise + (noise - blurred(noise, 1.1, 1.1)) * sharpening
    return noise / noise.std()


def add_noise(clean: Planes, rng: np.random.Generator, sigma: float, is_plain: bool) -> tuple[Planes, Planes]:
    """The planes to aim for, and the noisy ones. Plain noise is white, and varies with brightness at most."""
    textures = (Texture(), Texture()) if is_plain else choose_textures(rng)
    chroma_share = 1 if rng.random() < 0.55 else rng.uniform(0.35, 1.4)
    sigmas = for_planes(levels(clean[0], rng, is_plain) * sigma)
    camera = (rng.uniform(0.3, 1.6), rng.uniform(0, 1.5)) if rng.random() < 0.12 and not is_plain else None
    # Real pictures have fine detail that changes from frame to frame, and that is not to be removed.
    shimmer = min(1.5, 0.4 * sigma) * rng.random() * (rng.random() < 0.6)

    targets, noisy = [], []
    for index, plane in enumerate(clean):
        noise = textures[index > 0].draw(plane)
        if camera:
            noise = processed(noise, camera[0], camera[1] * (index == 0))
        targets.append(plane + grain(plane, 0.45, 0.45) * (shimmer * (0.65 if index else 1)) if shimmer else plane)
        noisy.append(targets[-1] + noise * sigmas[index] * (chroma_share if index else 1))

    if rng.random() < 0.04:
        # The shadows are crushed at legal black. The aim is the mean of what is left, so the black level stays.
        drop = rng.uniform(20, 120)
        noisy[0] = (noisy[0] - drop).clamp(16)
        deviation = sigmas[0] + 1e-3
        above = (targets[0] - drop - 16) / deviation
        density = torch.exp(-above * above / 2) / math.sqrt(2 * math.pi)
        targets[0] = 16 + deviation * (above * (1 + torch.erf(above / math.sqrt(2))) / 2 + density)
    return targets, noisy


def stuck_pixels(like: Tensor, rng: np.random.Generator) -> Tensor:
    """The whole levels that a sensor's bad pixels add to every frame."""
    is_stuck = torch.rand_like(like[0]) < log_uniform(rng, 2e-4, 4e-3)
    return (is_stuck * (0.5 + torch.rand_like(like[0])) * log_uniform(rng, 40, 160)).round()
