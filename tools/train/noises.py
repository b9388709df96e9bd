"""Noise as sensors, film, tape and a camera's processing leave it. Real encoders add theirs in `encoders.py`."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fields import Planes, blurred, for_planes, grain, lingering, log_uniform, rectangle

BUSY_STEP = 5  # The mean step from one pixel to the next, in levels, at which a picture has all of its shimmer.
MOST_SHIMMER = 2.3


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
    if rng.random() < 0.7:
        width = 0.45 * 7.5 ** rng.random() ** 1.4
        stretch = log_uniform(rng, 1.5, 5) if rng.random() < 0.08 else 1
        correlation = rng.uniform(0.1, 0.6) * (rng.random() < 0.3)
        for texture, size in ((luma, width), (chroma, width * rng.uniform(0.5, 1.2))):
            texture.across, texture.down = size * math.sqrt(stretch), size / math.sqrt(stretch)
            texture.correlation, texture.white = correlation, 0.6 * rng.random() ** 2
        if rng.random() < 0.14:  # Tape smears noise along its lines, and colour noise most.
            luma.across, luma.down, luma.white = rng.uniform(0.5, 1.5), rng.uniform(0, 0.4), 0.3 * rng.random() ** 2
            chroma.across, chroma.down, chroma.white = rng.uniform(3, 10), rng.uniform(0, 0.6), 0.2 * rng.random() ** 3
    if rng.random() < 0.35:
        width, correlation = log_uniform(rng, 2, 9), rng.uniform(0, 0.8)
        for texture, size in ((luma, rng.uniform(0, 0.6)), (chroma, rng.uniform(0.3, 2))):
            texture.patch_width, texture.patches, texture.patch_correlation = width, size, correlation
    if rng.random() < 0.3:
        sizes = rng.uniform(0.2, 1.4, 3) * (rng.random(3) < 0.6)
        for texture in (luma, chroma) if rng.random() < 0.7 else (luma,):
            texture.fixed_pixels, texture.fixed_columns, texture.rows = sizes.tolist()
    return luma, chroma


def levels(luma: Tensor, rng: np.random.Generator, is_even: bool) -> Tensor:
    """The factor on sigma at each pixel: by brightness, by place and by frame."""
    gain = torch.exp((luma - 128) * (rng.normal(-0.8, 0.9) / 255 * (rng.random() < 0.35)))
    if is_even:
        return gain
    if rng.random() < 0.12:  # After a camera's transfer curve, the shadows are the noisiest.
        gain = torch.exp((luma - 128) * (rng.uniform(-2, -0.8) / 255))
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


def processed(noise: Tensor, picture: Tensor, rng: np.random.Generator) -> Tensor:
    """After a camera's own noise reduction, which sees the noise on top of `picture`. That is in the noise's units.

    It smooths along what it takes for edges, removes what is small or lies in calm places, and sharpens the rest.
    """
    seen = noise + picture - blurred(picture, 1.2, 1.2)
    if rng.random() < 0.6:
        length = rng.uniform(0.8, 2)
        across, down = (blurred((seen - seen.roll(1, axis)).square(), 1, 1) for axis in (2, 1))
        is_upright = torch.sigmoid((across - down) / (across + down).clamp(1e-3) * rng.uniform(3, 12))
        noise = blurred(noise, length, 0).lerp(blurred(noise, 0, length), is_upright)
        noise = noise / noise.std()
    if rng.random() < 0.5:
        core = rng.uniform(0.3, 1.6)
        noise = noise - noise.clamp(-core, core) * 0.85
    sharpened = noise + (noise - blurred(noise, 1.1, 1.1)) * rng.uniform(0, 1.5)
    if rng.random() < 0.6:
        energy = blurred(seen.square(), *[rng.uniform(1, 2.5)] * 2).clamp(1e-3)
        is_busy = torch.sigmoid((energy.log() - rng.uniform(-0.3, 0.7)) * rng.uniform(2, 6))
        sharpened = blurred(noise, *[rng.uniform(0.7, 1.6)] * 2).lerp(sharpened, is_busy)
    return sharpened / sharpened.std()


@dataclass
class Noised:
    noise_free: Planes  # Where no noise is added, it lacks the picture's own grain, which then counts as the noise.
    target: Planes  # With the faint grain that belongs to a real picture.
    noisy: Planes
    variances: Planes  # What the noise is expected to have at each pixel, before any clipping.


def with_grain(clean: Planes, rng: np.random.Generator, sizes: Tensor) -> Planes:
    """Fine grain that is never white. `sizes` is its deviation at each pixel of luma."""
    width, chroma_share = rng.uniform(0.42, 0.8), log_uniform(rng, 0.2, 1)
    grains = [grain(plane, width, width) for plane in clean]
    if rng.random() < 0.3:  # A camera's sharpening leaves little but the higher frequencies.
        sharpened = grains[0] - blurred(grains[0], *[rng.uniform(0.6, 1.5)] * 2)
        grains[0] = sharpened / sharpened.std()
    return [clean[i] + grains[i] * size * (chroma_share if i else 1) for i, size in enumerate(for_planes(sizes, clean))]


def with_shimmer(clean: Planes, rng: np.random.Generator, most: float) -> Planes:
    """The busy parts of real pictures have fine detail that changes from frame to frame, and that is not to be removed.

    Calm parts have none. A network that expects it there leaves real noise behind.
    """
    if rng.random() < 0.12:
        return list(clean)
    luma = clean[0]
    steps = ((luma - luma.roll(1, 1)).abs() + (luma - luma.roll(1, 2)).abs())[None] / 2
    steps = functional.avg_pool2d(steps.clamp(max=3 * BUSY_STEP), int(rng.choice([8, 16, 32])))
    business = functional.interpolate((steps / BUSY_STEP).clamp(max=1), luma.shape[1:], mode="bilinear")[0]
    return with_grain(clean, rng, business * (most * rng.random() ** 0.5))


def add_own_grain(clean: Planes, rng: np.random.Generator) -> Noised:
    """Video that counts as clean. Its grain is in proportion to its contrast."""
    noise_free = with_shimmer(clean, rng, MOST_SHIMMER)
    size = log_uniform(rng, 0.03, 1.3) * (clean[0].std() / 32).clamp(max=1)
    target = with_grain(noise_free, rng, size.expand_as(clean[0]))
    return Noised(noise_free, target, list(target), [torch.ones_like(plane) for plane in clean])


def add_noise(clean: Planes, rng: np.random.Generator, sigma: float, is_plain: bool) -> Noised:
    """Plain noise is white, and varies with brightness at most."""
    textures = (Texture(), Texture()) if is_plain else choose_textures(rng)
    chroma_share = 1 if rng.random() < 0.55 else rng.uniform(0.35, 1.4)
    sigmas = for_planes(levels(clean[0], rng, is_plain) * sigma, clean)
    sigmas[1:] = [part * (chroma_share * (rng.uniform(0.6, 1.5) if rng.random() < 0.2 else 1)) for part in sigmas[1:]]
    is_processed = rng.random() < 0.2 and not is_plain
    target = with_shimmer(clean, rng, min(MOST_SHIMMER, 0.6 * sigma))

    noisy = []
    for index, plane in enumerate(target):
        noise = textures[index > 0].draw(plane)
        if is_processed and (index == 0 or rng.random() < 0.5):
            noise = processed(noise, plane / sigma, rng)
        noisy.append(plane + noise * sigmas[index])
    result = Noised(list(target), target, noisy, [part.square() for part in sigmas])
    if rng.random() < 0.05:
        crush(result, sigmas[0], rng)
    return result


def crush(clip: Noised, sigmas: Tensor, rng: np.random.Generator) -> None:
    """Cuts the shadows off at legal black, or the highlights at white. The aim is the mean of what is left."""
    side, end = (1, 16) if rng.random() < 0.75 else (-1, 235)
    gain = 1 if rng.random() < 0.6 else 0.2 * rng.random() ** 2
    drop = rng.uniform(20, 120) * gain
    height = (clip.target[0] - end) * (side * gain) - drop
    clip.noisy[0] = end + side * (height + clip.noisy[0] - clip.target[0]).clamp(0)
    above = height / (sigmas + 1e-3)
    density = torch.exp(-above * above / 2) / math.sqrt(2 * math.pi)
    share = (1 + torch.erf(above / math.sqrt(2))) / 2
    mean = above * share + density
    clip.noise_free[0] = clip.target[0] = end + side * sigmas * mean
    clip.variances[0] = sigmas.square() * ((above * above + 1) * share + above * density - mean * mean).clamp(0, 1)


def count_photons(clean: Planes, rng: np.random.Generator) -> Noised:
    """Linear light above a black level, with shot noise and read noise. There may be under a photon in a pixel."""
    light = (clean[0] / 255) ** rng.uniform(1, 2.4)
    if rng.random() < 0.5:
        light = light * (1 - rectangle(light, rng) * (1 - log_uniform(rng, 0.02, 0.3)))
    if rng.random() < 0.25:  # An empty ground.
        light = light.mean().lerp(light, 0.1 * rng.random() ** 3)
    photons = log_uniform(rng, 3, 300) if rng.random() < 0.45 else log_uniform(rng, 300, 12000)  # At white.
    step = 220 / photons * (1 if photons > 60 else rng.uniform(0.1, 0.4))  # Levels for each.
    black, read_noise = float(rng.choice([0, 4, 16, 16])), rng.uniform(0, 4) * (photons > 20) * (rng.random() < 0.6)
    counts = light * photons
    luma = black + step * (torch.poisson(counts) + read_noise * torch.randn_like(counts))
    variances = for_planes((counts + read_noise**2) * step**2, clean)
    brightness = for_planes(counts * (step / 128), clean)
    target = [black + counts * step, *(128 + (plane - 128) * brightness[1] for plane in clean[1:])]
    noisy = [luma, *(plane + torch.randn_like(plane) * variances[1].sqrt() for plane in target[1:])]
    if rng.random() < 0.5:
        target[1:] = noisy[1:] = [torch.full_like(plane, 128) for plane in clean[1:]]
    return Noised(list(target), target, noisy, variances)


def stuck_pixels(like: Tensor, rng: np.random.Generator) -> Tensor:
    """The whole levels that a sensor's bad pixels add to every frame."""
    is_stuck = torch.rand_like(like[0]) < log_uniform(rng, 2e-4, 4e-3)
    return (is_stuck * (0.5 + torch.rand_like(like[0])) * log_uniform(rng, 40, 160)).round()
