"""Training clips: a scene, what happens in it, its noise, and often an encoder."""

import math
from dataclasses import dataclass

from torch import Tensor

import encoders
import happenings
import noises
from fields import Planes, log_uniform
from scenes import SceneMaker

# Short clips stand for short scenes and stills.
SHORT_LENGTHS = (1, 2, 3, 5)
SHORT_SHARE = 0.06


@dataclass
class Footage:
    target: Planes
    unencoded: Planes
    is_particle: Tensor  # For each pixel of luma.
    encoder: list[str]  # FFmpeg's options, or nothing.

    def noisy(self) -> Planes:
        """It waits for other programs, so call it from a pool of threads."""
        return encoders.round_trip(self.unencoded, self.encoder) if self.encoder else self.unencoded


def make_footage(
    scenes: SceneMaker, usual_length: int, side: int, plain_share: float = 0.25, stuck_share: float = 0
) -> Footage:
    """`plain_share` of the clips have white noise alone. `stuck_share` have stuck pixels, where the target is NaN."""
    rng = scenes.rng
    length = int(rng.choice(SHORT_LENGTHS)) if rng.random() < SHORT_SHARE else usual_length
    kind = "plain" if rng.random() < plain_share else rng.choice(["clean", "varied", "encoded"], p=[0.05, 0.52, 0.43])
    if kind == "clean":
        sigma = log_uniform(rng, 0.05, 0.6)
    elif rng.random() < 0.15 and kind != "encoded":
        sigma = log_uniform(rng, 0.5, 50)
    else:
        sigma = log_uniform(rng, 2.5, 24 if kind == "plain" else 13)

    # An encoder treats a still camera's noise unlike any other, so that pair needs examples of its own.
    still_share = 0.28 if kind == "encoded" else 0.14
    clean, is_particle = happenings.enliven(scenes.video(length, side, side), rng, sigma, still_share)
    target, noisy = noises.add_noise(clean, rng, sigma, kind == "plain" or (kind == "encoded" and rng.random() < 0.35))
    happenings.overlay([target, noisy], rng)
    steps = 4 if kind != "encoded" and rng.random() < (0.6 if sigma < 2 else 0.15) else 1  # 10 bits or 8.
    noisy = [(plane.clamp(0, 255) * steps).round() / steps for plane in noisy]
    target = noisy if kind == "clean" else [plane.clamp(0, 255) for plane in target]
    if rng.random() < stuck_share:
        stuck = noises.stuck_pixels(noisy[0], rng)
        target = [target[0].masked_fill(stuck > 0, math.nan), *target[1:]]
        noisy = [(noisy[0] + stuck).clamp(max=255), *noisy[1:]]
    return Footage(target, noisy, is_particle, encoders.choose_encoder(rng) if kind == "encoded" else [])
