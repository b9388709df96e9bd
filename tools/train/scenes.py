"""Clean 4:4:4 video: layers of pictures in motion, under changing light, as a camera's pixels and shutter see them."""

import math
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

import pictures
from fields import Planes, Subsampling, blurred, grain, log_uniform, shrunk

PHOTOGRAPH_SHARE = 0.68


def look(picture: Tensor, places: Tensor) -> Tensor:
    """Samples (channels, height, width) at complex pixel positions, measured from its middle, with mirrored edges."""
    grid = torch.view_as_real(places).flatten(0, -3)[None] * (2 / picture.shape[2])
    if picture.shape[1] != picture.shape[2]:
        grid[..., 1] *= picture.shape[2] / picture.shape[1]
    values = functional.grid_sample(picture[None], grid, "bicubic", "reflection", align_corners=False)
    return values.view(-1, *places.shape)


class SceneMaker:
    """Each pixel is the mean of four rays, which differ in place and in time. That gives aliasing and motion blur."""

    def __init__(self, rng: np.random.Generator, drawings: list[NDArray[np.int16]], photographs: Path | None) -> None:
        self.rng = rng
        self.stills: list[Tensor] = []
        self.clouds: list[Tensor] = []
        for drawing in drawings:
            self.add_drawing(drawing, len(drawings))
        self.photographs = pictures.photographs(photographs) if photographs else []
        sides = np.array([math.sqrt(photograph.numel()) for photograph in self.photographs])
        self.photograph_odds = sides / sides.sum()

    def add_drawing(self, drawing: NDArray[np.int16], most: int) -> None:
        """Beyond `most`, the oldest one goes."""
        self.stills = [*self.stills, *(pictures.paint(drawing, self.rng) for _ in range(2))][-2 * most :]
        self.clouds = [*self.clouds, pictures.cloud(self.rng, 2.2, 2)][-most:]

    def any_of(self, choices: list[Tensor]) -> Tensor:
        return choices[int(self.rng.integers(len(choices)))]

    def normal(self, deviation: float) -> complex:
        return complex(*self.rng.normal(0, deviation, 2))

    def moved(self, places: Tensor, time: Tensor) -> Tensor:
        """Where on a layer each ray lands, under translation, zoom, spin, shake and deformation."""
        rng = self.rng
        if rng.random() < 0.07:
            return places + time * 0
        speed = 11 * rng.random() ** 2.5
        if rng.random() < 0.055:  # A whip pan, which nothing follows.
            speed = rng.uniform(25, 90)
        drift = self.normal(speed)
        if rng.random() < 0.08:  # Graphics move by whole pixels.
            return places + time * (2 * round(drift.real / 2))
        shake = torch.randn(time.shape[1], 1, 1, dtype=torch.complex64) * (0.25 * rng.random() * (speed + 0.5))
        path = time * (drift + time * self.normal(0.02 * speed)) + shake
        turn = self.normal(0.03 * rng.random() ** 3)
        if rng.random() < 0.1:  # A zoom or a spin so quick that blocks hardly follow it.
            turn = complex(rng.normal(0, 0.03), rng.normal(0, log_uniform(rng, 0.005, 0.25)))
        places = places * torch.exp(time * turn) + path
        if rng.random() < 0.55:
            # A coarse field is parallax or a body that bends. A fine one that swings is foliage or water.
            fineness = log_uniform(rng, 0.7, 12)
            field = look(self.any_of(self.clouds), places * fineness + self.normal(200))
            bend = torch.complex(field[0], field[1]) * (2.5 * rng.random() ** 2 / math.sqrt(fineness))
            rate = rng.uniform(0.1, 1.2)
            places = places + bend * (time if rng.random() < 0.5 else torch.sin(time * rate + 4 * field[1]) / rate)
        return places

    def picture(self, places: Tensor) -> Tensor:
        rng = self.rng
        is_photograph = bool(self.photographs) and rng.random() < PHOTOGRAPH_SHARE
        if is_photograph:
            still = self.photographs[rng.choice(len(self.photographs), p=self.photograph_odds)]
        else:
            still = self.any_of(self.stills)
        scale = log_uniform(rng, 1, 2.8) if is_photograph else log_uniform(rng, 0.7, 1.8)
        if rng.random() < 0.12:  # Large frames are seldom sharp to the pixel.
            scale *= log_uniform(rng, 0.25, 0.7)
        angle = rng.uniform(0, 2 * math.pi) if rng.random() < 0.25 else rng.integers(4) * math.pi / 2
        middle = complex(rng.uniform(-0.4, 0.4) * still.shape[2], rng.uniform(-0.4, 0.4) * still.shape[1])
        values = look(still, places * complex(scale * np.exp(1j * angle)) + middle)
        if is_photograph:  # There are few, so their colours are varied.
            hue = rng.uniform(0, 2 * math.pi) * (rng.random() < 0.3)
            chroma = torch.complex(values[1], values[2]) * complex(rng.uniform(0.5, 1.2) * np.exp(1j * hue))
            values = torch.stack([values[0], chroma.real, chroma.imag]) * rng.uniform(0.85, 1.25)
        return values

    def stripes(self, places: Tensor) -> Tensor:
        """Planks, blinds or a tower's windows, over part of a layer. They resemble a sensor's row and column noise."""
        rng = self.rng
        depth = 1 + (places * self.normal(0.0008)).real.clamp(-0.6, 0.6)
        turned = (places + self.normal(20)) * complex(np.exp(1j * rng.normal(0, 0.15 * rng.random() ** 2))) / depth
        pattern = torch.zeros_like(depth)
        for axis in rng.permutation(2)[: 1 + (rng.random() < 0.35)]:
            phase = torch.view_as_real(turned)[..., axis] / log_uniform(rng, 2, 9)
            whole = phase.floor()
            # Each stripe has its own shade, or the gap beside it has, or all are alike.
            shades = torch.randn(512)[whole.long() % 512]
            gaps = torch.sigmoid((torch.cos((phase - whole) * (2 * math.pi)) - rng.uniform(0, 0.8)) * rng.uniform(2, 8))
            pattern += (gaps - 0.3) * (2 + shades * rng.uniform(0, 1.2)) + shades * (0.6 * rng.random() ** 2)
        cover = look(self.any_of(self.clouds), places * log_uniform(rng, 1, 2.5) + self.normal(200))
        cover = torch.sigmoid((cover[0] - rng.uniform(-0.5, 0.8)) * log_uniform(rng, 4, 60)) * torch.exp(cover[1] / 3)
        return pattern * cover * (log_uniform(rng, 3, 40) * rng.choice([-1, 1]))

    def weave(self, places: Tensor) -> Tensor:
        """Wallpaper, cloth or gravel: a random texture as fine as noise, with flecks. Sampling it aliases."""
        rng = self.rng
        like = torch.empty(1, 384, 384)
        across, down = (
            log_uniform(rng, 0.3, 0.9) * (rng.uniform(2, 12) if rng.random() < 0.25 else 1) for _ in range(2)
        )
        texture = grain(like, across, down) + torch.randn_like(like) * rng.uniform(0, 0.8)
        texture += grain(like, *rng.uniform(0.4, 1.3, 2).tolist()).clamp(0) ** 3 * (rng.normal(0, 0.15))
        cover = look(self.any_of(self.clouds), places * log_uniform(rng, 1, 2.5) + self.normal(200))
        cover = torch.sigmoid((cover[0] + rng.uniform(-0.3, 2)) * 40)
        return look(texture, places * log_uniform(rng, 0.8, 1.8))[0] * cover * log_uniform(rng, 3, 22)

    def layer(self, places: Tensor, time: Tensor) -> Tensor:
        rng = self.rng
        values = self.picture(places)
        if rng.random() < 0.25:  # Reflections, water and dissolves: a second picture that moves differently.
            values = torch.lerp(values, self.picture(places + time * self.normal(8)), 0.5 * rng.random() ** 2)
        if rng.random() < 0.28:
            values[0] += self.stripes(places)
        if rng.random() < 0.18:
            values = values * (0.3 * rng.random() if rng.random() < 0.4 else 1)
            values[0] += self.weave(places)
            if rng.random() < 0.4:  # Threads of several colours.
                values[int(rng.integers(1, 3))] += self.weave(places) * rng.uniform(0.1, 0.4)
        values *= rng.uniform(0.45, 1.25) if rng.random() < 0.9 else 0.3 * rng.random() ** 2
        for plane, ground in zip(values, (rng.uniform(45, 170), *rng.normal(0, 10, 2)), strict=True):
            plane += ground
        return values * (1 + time * rng.normal(0, 0.04 if rng.random() < 0.1 else 0.004))

    def video(self, frames: int, height: int, width: int) -> Planes:
        rng = self.rng
        rays = torch.arange(4.0)[:, None, None, None]
        # The rays' places in the pixel are the corners of a square. A small one aliases.
        corners = torch.exp((rays + 0.5) * (0.5j * math.pi)) * rng.uniform(0.1, 0.5)
        y, x = torch.meshgrid(torch.arange(height) - height / 2, torch.arange(width) - width / 2, indexing="ij")
        shutter = rng.uniform(0, 0.7) * (rng.random() < 0.6)
        time = (torch.arange(frames) - frames // 2)[:, None, None] + (rays - 1.5) * (shutter / 4)
        # The lines of one field of interlaced video lie twice as far apart as they are wide.
        pixels = torch.complex(x, y * (2 if rng.random() < 0.1 else 1)) + corners

        video = self.layer(self.moved(pixels, time), time)
        for _ in range(int(rng.choice([0, 0, 1, 1, 2]))):
            places = self.moved(pixels, time)
            outline = look(self.any_of(self.clouds)[:1], places * log_uniform(rng, 1, 3) + self.normal(200)) - 0.5
            video = torch.lerp(video, self.layer(places, time), torch.sigmoid(outline * rng.uniform(15, 120)))
        video = video.mean(1)

        luma = video[0]
        if rng.random() < 0.35:  # Cameras and scalers sharpen.
            radius = rng.uniform(0.6, 1.3)
            luma = luma + (luma - blurred(luma, radius, radius)) * rng.uniform(0.2, 1)
        elif rng.random() < 0.2:
            luma = blurred(luma, *[rng.uniform(0.4, 1.3)] * 2)
        if rng.random() < 0.7:
            # No two frames of real video show fine detail alike: focus and shake vary, and so does what an earlier
            # scaler or encoder kept. That is in proportion to the detail, and is not noise.
            detail = luma - blurred(luma, 0.9, 0.9)
            liveliness = blurred(detail.abs(), 1.5, 1.5) * (0.65 * rng.random() ** 1.5)
            luma = luma + liveliness * grain(luma, *[rng.uniform(0.3, 1)] * 2)
            luma = luma + detail * (torch.randn(frames, 1, 1) * (0.2 * rng.random() ** 2))
        if rng.random() < 0.3:  # A lens and a camera's three sensors bring the colours to slightly different places.
            slopes = torch.stack([*torch.gradient(luma, dim=(1, 2)), luma - blurred(luma, 1.2, 1.2)])
            video[1:] += torch.tensordot(torch.randn(2, 3) * rng.uniform(0.02, 0.2), slopes, 1)
        if rng.random() < 0.25:  # Behind a colour mosaic, fine patterns get false colours.
            alternating = torch.stack([1 - 2 * (x % 2), 1 - 2 * (y % 2)])[:, None] * luma
            video[1:] += blurred(alternating.flatten(0, 1), 1.3, 1.3).view_as(alternating) * rng.uniform(0.2, 1.2)
        return [plane.clamp(4, 250) for plane in (luma, video[1] + 128, video[2] + 128)]


def retake(video: Planes, rng: np.random.Generator, subsampling: Subsampling) -> Planes:
    """The scene mirrored, reversed and subsampled at random. Drawing one costs more than all else, so it is reused."""
    axes = [axis for axis in range(3) if rng.random() < 0.5]
    luma, chroma = video[0].flip(axes), torch.cat([plane.flip(axes) for plane in video[1:]])
    if subsampling[0] and rng.random() < 0.3:  # Chroma lies on the left pixel of its two, and not between them.
        chroma = (chroma + torch.cat([chroma[..., :1], chroma[..., :-1]], 2)) / 2
    chroma = shrunk(chroma, subsampling)
    if rng.random() < 0.5:  # Chroma has often been subsampled and compressed before.
        width = rng.uniform(0.6, 1.8)
        chroma = blurred(chroma, width / (1 << subsampling[0]), width / (1 << subsampling[1]))
    return [luma, *chroma.chunk(2)]
