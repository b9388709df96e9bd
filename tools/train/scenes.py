"""Clean 4:2:0 video: layers of pictures under translation, zoom, rotation, warp, occlusion and changing light."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

import pictures


def look(picture: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """Samples (channels, side, side) at pixel positions of shape (frames, height, width), measured from its middle."""
    grid = torch.stack([x, y], -1).flatten(0, 1)[None] * (2 / pictures.SIDE)
    values = functional.grid_sample(picture[None], grid, "bicubic", "reflection", align_corners=False)
    return values.view(-1, *x.shape)


@dataclass
class SceneMaker:
    rng: np.random.Generator
    stills: list[Tensor]
    clouds: list[Tensor]

    def any_of(self, choices: list[Tensor]) -> Tensor:
        return choices[int(self.rng.integers(len(choices)))]

    def motion(self, frames: int, height: int, width: int) -> tuple[Tensor, Tensor, Tensor]:
        """Where each pixel of each frame looks, and the frames' times."""
        rng = self.rng
        time = (torch.arange(frames) - frames / 2)[:, None, None]
        y, x = torch.meshgrid(torch.arange(height) - height / 2, torch.arange(width) - width / 2, indexing="ij")
        liveliness = float(rng.random() > 0.12)  # Some layers hold perfectly still.
        speed = 10 * rng.random() ** 3 * liveliness
        zoom, spin = rng.normal(0, 0.035 * rng.random() ** 3 * liveliness, 2).tolist()
        shake = torch.randn(2, frames, 1, 1) * 0.1 * speed
        scale = rng.uniform(0.6, 1.35)
        at_x = scale * (x + time * (rng.normal(0, speed) + zoom * x + spin * y) + shake[0]) + rng.normal(0, 80)
        at_y = scale * (y + time * (rng.normal(0, speed) + zoom * y - spin * x) + shake[1]) + rng.normal(0, 80)
        if rng.random() < 0.4 * liveliness:
            fineness = 5 ** rng.random()
            warp = look(self.any_of(self.clouds), at_x * fineness, at_y * fineness) * time * 2 * rng.random() ** 2
            at_x, at_y = at_x + warp[0], at_y + warp[1]
        return at_x, at_y, time

    def layer(self, x: Tensor, y: Tensor, time: Tensor) -> Tensor:
        rng = self.rng
        values = look(self.any_of(self.stills), x, y)
        if rng.random() < 0.4:  # Reflections, water and dissolves: a second picture that moves differently.
            drift_x, drift_y = rng.normal(0, 8, 2).tolist()
            other = look(self.any_of(self.stills), x + time * drift_x, y + time * drift_y)
            values = torch.lerp(values, other, 0.5 * rng.random() ** 2)
        light = 1 + time * rng.normal(0, 0.04 if rng.random() < 0.1 else 0.004)
        if rng.random() < 0.1:
            light = light + torch.randn_like(time) * 0.02
        contrast = rng.uniform(0.2, 1.2) if rng.random() < 0.8 else 0.2 * rng.random() ** 2
        ground = torch.tensor([rng.uniform(40, 200), *rng.normal(0, 10, 2)], dtype=torch.float32)
        return (values * contrast + ground[:, None, None, None]) * light

    def video(self, frames: int, height: int, width: int) -> list[Tensor]:
        """Y, U and V in 8-bit levels, each of shape (frames, height, width)."""
        video = self.layer(*self.motion(frames, height, width))
        for _ in range(int(self.rng.choice([0, 0, 1, 1, 2]))):
            x, y, time = self.motion(frames, height, width)
            outline = look(self.any_of(self.clouds)[:1], x * 1.3, y * 1.3) - 0.5
            video = torch.lerp(video, self.layer(x, y, time), torch.sigmoid(outline * self.rng.uniform(10, 60)))
        chroma = functional.avg_pool2d(video[1:], 2) + 128
        return [plane.clamp(8, 245) for plane in (video[0], *chroma)]
