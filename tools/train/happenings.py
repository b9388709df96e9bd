"""Things that belong to the picture, though a denoiser is tempted to take them for noise or to smear them."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fields import Planes, blurred, for_planes, grain, lingering, log_uniform, rectangle


def times_of(video: Tensor) -> Tensor:
    return torch.arange(float(len(video)))[:, None, None]


def particles(like: Tensor, rng: np.random.Generator, sigma: float) -> Tensor:
    """Stars that drift together, snow, sparks and balls that fly apart, or rain that is new in each frame."""
    frames, height, width = like.shape
    kind = rng.choice(["stars", "flying", "rain"], p=[0.33, 0.35, 0.32])
    count = int(log_uniform(rng, 25, 700 if kind == "stars" else 3500) * height * width / 256**2) + 1
    radius = log_uniform(rng, 0.4, 1.1 if kind != "flying" else 2.5)
    length = radius if kind == "stars" or rng.random() < (0.6 if kind == "flying" else 0.1) else rng.uniform(2, 7)
    if length > radius:
        radius = log_uniform(rng, 0.3, 0.8)
    if radius > 1.2:
        count = count // 5 + 1
    places = torch.rand(frames if kind == "rain" else 1, count, 2) * max(height, width)
    speeds = torch.randn(2) * (0.5 if kind == "stars" else 9)
    places = places + times_of(like) * (speeds + torch.randn(count, 2) * (kind == "flying") * rng.uniform(0, 6))

    # Each is a Gaussian spot, drawn through its spectrum so that it can lie between pixels.
    down, across = torch.fft.fftfreq(height), torch.fft.rfftfreq(width)
    rows = torch.exp(places[..., :1] * down * (-2j * math.pi)) * torch.exp(torch.randn(count, 1) * rng.uniform(0, 0.6))
    spectrum = rows.mT @ torch.exp(places[..., 1:] * across * (-2j * math.pi))
    angle = rng.normal(0, 0.35) if rng.random() < 0.8 else rng.uniform(0, math.pi)
    along = down[:, None] * math.cos(angle) + across * math.sin(angle)
    sideways = across * math.cos(angle) - down[:, None] * math.sin(angle)
    spectrum *= torch.exp(((along * length) ** 2 + (sideways * radius) ** 2) * (-2 * math.pi**2))
    peak = max(sigma, 2.5) * log_uniform(rng, 2, 9) * (1 if rng.random() < 0.85 else -1)
    spots = torch.fft.irfft2(spectrum, (height, width)) * (2 * math.pi * radius * length)
    # A solid thing that is large enough to be resolved has an edge.
    return (torch.sigmoid(spots * 12 - 5) if radius > 1.2 and rng.random() < 0.6 else spots) * peak


def pencil_lines(like: Tensor, rng: np.random.Generator, sigma: float) -> Tensor:
    """Thin contours that are drawn anew in each frame."""
    width = rng.uniform(12, 30)
    field = grain(like, width, width)
    slope = torch.hypot(*torch.gradient(field, dim=(1, 2)))
    spacing = rng.uniform(0.5, 1.5)
    distance = (field % spacing - spacing / 2).abs() / (slope + 1e-3)
    return (1 - distance / rng.uniform(0.8, 1.5)).clamp(0) * (-max(sigma, 3) * log_uniform(rng, 2.5, 10))


def ripples(like: Tensor, rng: np.random.Generator) -> Tensor:
    """A faint pattern that swings in place."""
    pattern = grain(like[:1].expand(2, -1, -1), rng.uniform(2, 14), rng.uniform(0.8, 3))
    pattern = pattern - pattern.roll(int(rng.integers(2, 6)), 1)
    turn = times_of(like) * rng.uniform(0.3, 1.6)
    return (pattern[0] * turn.cos() + pattern[1] * turn.sin()) * rng.uniform(1.5, 6) * rectangle(like, rng)


def with_glints(clean: Planes, rng: np.random.Generator) -> Planes:
    """Sunlit water or leaves: in one area, coloured flecks of light that last a frame or two."""
    across = log_uniform(rng, 1.2, 8)
    waves = lingering(grain(clean[0], across, max(across / rng.uniform(1, 5), 0.6)), 0.7 * rng.random() ** 2)
    flecks = torch.sigmoid((waves - rng.uniform(0.2, 1.8)) * log_uniform(rng, 2, 10))
    area = blurred(rectangle(clean[0], rng) * rectangle(clean[0], rng).clamp(rng.integers(2)), 4, 4)
    masks = for_planes(flecks * area * log_uniform(rng, 0.3, 1), clean)
    color = (rng.uniform(170, 250), *rng.normal(128, 25, 2))
    return [plane + (level - plane) * mask for plane, level, mask in zip(clean, color, masks, strict=True)]


def flicker(like: Tensor, rng: np.random.Generator) -> Tensor:
    """The light's gain: unsteady exposure, a strobe, or a lamp's bands that roll through the frame."""
    kind, times = rng.random(), times_of(like)
    if kind < 0.5:
        return 1 + torch.randn_like(times) * log_uniform(rng, 0.008, 0.06)
    if kind < 0.7:
        return 1 + (times % int(rng.integers(2, 6)) == 0) * rng.uniform(-0.3, 0.4)
    rows = torch.arange(like.shape[1])[:, None] / log_uniform(rng, 5, 50)
    return 1 + torch.sin(rows + times * rng.uniform(0.4, 3)) * rng.uniform(0.03, 0.2)


def with_panels(clean: Planes, rng: np.random.Generator) -> Planes:
    """Flat or gently shaded areas of any brightness, as in titles, cartoons and skies. The first may fill the frame."""
    for index in range(int(rng.integers(1, 5))):
        inside = rectangle(clean[0], rng).clamp(float(index == 0 and rng.random() < 0.6))
        color = (rng.uniform(10, 245), *rng.normal(128, 15 * (rng.random() < 0.6), 2))
        masks = for_planes(inside, clean)
        slope = log_uniform(rng, 1, 20) * (rng.random() < 0.6)
        shades = [grain(mask, mask.shape[2] / 6, mask.shape[1] / 6) * slope for mask in masks]
        shades[1:] = [shade / 3 for shade in shades[1:]]
        clean = [p.lerp(level + shade, mask) for p, level, shade, mask in zip(clean, color, shades, masks, strict=True)]
    return clean


def with_texture(clean: Planes, rng: np.random.Generator) -> Planes:
    """One fine texture all over, which leaves no calm part to show the noise."""
    width, contrast = rng.uniform(0.6, 2.5), log_uniform(rng, 5, 45)
    textures = [grain(plane[:1], width, width) * contrast / (3 if i else 1) for i, plane in enumerate(clean)]
    return [128 + (plane - 128) / 4 + texture for plane, texture in zip(clean, textures, strict=True)]


def enliven(clean: Planes, rng: np.random.Generator, sigma: float, still_share: float) -> tuple[Planes, Tensor]:
    """Adds some of the above, at sizes that matter under noise of this sigma. The mask says where particles are."""
    if rng.random() < still_share:  # The camera stands still, and one part moves or none.
        moving = for_planes(rectangle(clean[0], rng) * (rng.random() < 0.75), clean)
        clean = [torch.lerp(plane[:1], plane, mask) for plane, mask in zip(clean, moving, strict=True)]
    if rng.random() < 0.11:
        clean = with_panels(clean, rng)
    if rng.random() < 0.07:
        clean = with_glints(clean, rng)
    luma, spots = clean[0], torch.zeros_like(clean[0])
    if rng.random() < 0.33:
        if rng.random() < 0.4:  # Against a night sky or fog, the faintest of them can be seen.
            luma = log_uniform(rng, 25, 160) + (luma - luma.mean()) * (0.2 * rng.random() ** 2)
        spots = particles(luma, rng, sigma)
        luma = luma + spots
    if rng.random() < 0.04:
        luma = luma + pencil_lines(luma, rng, sigma)
    if rng.random() < 0.07:
        luma = luma + ripples(luma, rng)
    if rng.random() < 0.13:
        luma = luma * flicker(luma, rng)
    return [luma.clamp(2, 253), *clean[1:]], spots.abs() > max(sigma, 2.5)


def overlay(videos: list[Planes], rng: np.random.Generator) -> None:
    """Lays the same clean things over each video, as an editor does: lettering, bars, a screen or gray."""
    frames, height, width = videos[0][0].shape
    if rng.random() < 0.12:
        size, rows, first = int(rng.integers(1, 4)), int(rng.integers(8, 40)), int(rng.integers(-8, frames))
        top, ink = int(rng.integers(max(height - rows, 1))), torch.zeros(frames, height, width)
        marks = functional.interpolate((torch.rand(1, 1, height, width) < 0.35).float(), scale_factor=size)[0, 0]
        shown = np.s_[max(first, 0) : max(first + int(rng.integers(4, 24)), 0), top : top + rows, 12:-12]
        ink[shown] = marks[:height, :width][shown[1:]]
        outline, letters = functional.max_pool2d(ink, 3, 1, 1), 16 + ink * int(rng.integers(120, 225))
        for planes in videos:
            planes[0] = torch.lerp(planes[0], letters, outline)
    if rng.random() < 0.04:  # A camera's inset in a clean screen recording.
        inside = for_planes(
            rectangle(videos[0][0], rng) * rectangle(videos[0][0], rng).clamp(rng.integers(2)), videos[0]
        )
        is_ink = (torch.rand(1, height, width) < 0.3) & (torch.arange(height)[:, None] % int(rng.integers(9, 20)) < 7)
        screen = (torch.where(is_ink, *rng.integers(16, 236, 2).tolist()), 128, 128)
        for planes in videos:
            planes[:] = [p * mask + s * (1 - mask) for p, mask, s in zip(planes, inside, screen, strict=True)]
    if rng.random() < 0.06:
        inside = for_planes(rectangle(videos[0][0], rng), videos[0])
        for planes in videos:
            planes[:] = [
                p * mask + bar * (1 - mask) for p, mask, bar in zip(planes, inside, (16, 128, 128), strict=True)
            ]
    if rng.random() < 0.07:  # Black and white throughout, or from the moment when a camera turns to night mode.
        start = int(rng.integers(frames)) * (rng.random() < 0.3)
        for planes in videos:
            planes[1:] = [torch.where(times_of(plane) < start, plane, 128) for plane in planes[1:]]
