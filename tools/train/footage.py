"""Training clips: a scene, what happens in it, its noise, and often an encoder."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

import encoders
import happenings
import noises
from fields import Planes, Subsampling, log_uniform, pick
from scenes import SceneMaker, retake

SAMPLES_PER_LEVEL = 256
# Short clips stand for short scenes and stills.
SHORT_LENGTHS = (1, 1, 2, 3, 4, 5)
SHORT_SHARE = 0.12
MASTERED_SHARE = 0.3
LARGEST_MASTER = 1.7  # Times the size of the scene that it is scaled down to.
SUBSAMPLING_ODDS = {(1, 1): 0.82, (1, 0): 0.1, (0, 0): 0.08}

Mix = dict[str, float]  # The odds of each kind of clip.
USUAL_MIX = {
    "plain": 0.16,  # White noise.
    "varied": 0.3,
    "faint": 0.06,  # Noise that 8 bits could not hold, as from a renderer or a cooled sensor.
    "photons": 0.07,
    "encoded": 0.14,  # Noise, and then an encoder.
    "coded": 0.22,  # An encoder that is short of bits, on clean video.
    "clean": 0.05,
}
# How often the camera stands still. An encoder treats such noise unlike any other, and faint noise then looks like a
# picture that an encoder holds, so those kinds need more examples.
STILL_SHARE, STILL_SHARES = 0.14, {"encoded": 0.28, "faint": 0.8}


@dataclass
class Footage:
    noise_free: Planes
    target: Planes
    unencoded: Planes
    variances: Planes  # Those of the noise are in proportion to these.
    is_particle: Tensor  # For each pixel of luma.
    coding: encoders.Coding | None
    stuck: Tensor | None = None  # What a sensor's bad pixels added to luma.

    def noisy(self) -> Planes:
        return encoders.round_trip(self.unencoded, self.coding) if self.coding else self.unencoded


def draw_scene(scenes: SceneMaker, frames: int, height: int, width: int) -> Planes:
    """Some are larger than asked. Pass each to `mastered`."""
    scale = scenes.rng.uniform(1.2, LARGEST_MASTER) if scenes.rng.random() < MASTERED_SHARE else 1
    return scenes.video(frames, *(round(side * scale / 16) * 16 for side in (height, width)))


def mastered(scene: Planes, rng: np.random.Generator, height: int, width: int) -> Planes:
    """Much clean video went through a camera's encoder and was then scaled down. It must not pass for damaged."""
    if scene[0].shape[1:] == (height, width):
        return scene
    coding = encoders.Coding([["-c:v", "libx264", "-preset", "superfast", "-crf", str(rng.integers(14, 29))]])
    grainy = noises.with_grain(scene, rng, torch.full_like(scene[0], 2 * rng.random()))
    coded = torch.stack(encoders.round_trip(grainy, coding))
    return list(functional.interpolate(coded, (height, width), mode="bicubic", antialias=True).clamp(4, 250))


def choose_subsampling(rng: np.random.Generator) -> Subsampling:
    return pick(rng, SUBSAMPLING_ODDS)


def choose_sigma(rng: np.random.Generator, kind: str) -> float:
    if kind == "faint":
        return log_uniform(rng, 0.005, 0.4)
    if kind == "plain" and rng.random() < 0.1:  # A picture's own grain may be as faint, but is never white.
        return log_uniform(rng, 0.8, 2.5)
    if kind in ("plain", "varied") and rng.random() < 0.15:
        return log_uniform(rng, 1.2, 50)
    return log_uniform(rng, 2.5, 24 if kind == "plain" else 13)


def choose_steps(rng: np.random.Generator, kind: str) -> int:
    """Those of the samples in one 8-bit level, where no encoder follows."""
    if kind in ("photons", "faint"):
        return SAMPLES_PER_LEVEL if kind == "photons" or rng.random() < 0.7 else int(rng.choice([4, 16]))
    return 4 if rng.random() < 0.15 else 1


def dim(videos: list[Planes], rng: np.random.Generator) -> None:
    """Lowers the contrast, as log footage and a sensor's raw counts have it."""
    gain, ground = 0.5 ** int(rng.choice([1, 2, 2, 4, 6, 8])), float(rng.integers(128))
    for planes in videos:
        planes[:] = [plane * gain + (128 if i else ground) * (1 - gain) for i, plane in enumerate(planes)]


def make_footage(
    scene: Planes, rng: np.random.Generator, subsampling: Subsampling, mix: Mix, stuck_share: float = 0
) -> Footage:
    """`scene` is in 4:4:4. `stuck_share` of the clips with noise and no encoder have stuck pixels."""
    length = int(rng.choice(SHORT_LENGTHS)) if rng.random() < SHORT_SHARE else len(scene[0])
    kind = pick(rng, mix)
    is_encoded = kind in ("encoded", "coded")
    sigma = choose_sigma(rng, kind)
    clean = retake([plane[:length] for plane in scene], rng, subsampling)
    if kind == "faint" and rng.random() < 0.45:
        clean = happenings.with_texture(clean, rng)
    clean, is_particle = happenings.enliven(clean, rng, sigma, STILL_SHARES.get(kind, STILL_SHARE))
    if kind in ("clean", "coded"):
        clip = noises.add_own_grain(clean, rng)
    elif kind == "photons":
        clip = noises.count_photons(clean, rng)
    else:
        clip = noises.add_noise(clean, rng, sigma, kind == "plain" or (kind != "varied" and rng.random() < 0.35))
    videos = [clip.noise_free, clip.target, clip.noisy]
    happenings.overlay(videos, rng)
    variances = [v * (a != b) for v, a, b in zip(clip.variances, clip.noisy, clip.noise_free, strict=True)]

    steps = 1 if is_encoded else choose_steps(rng, kind)
    for planes in videos:
        planes[:] = [plane.clamp(0, 255) for plane in planes]
    clip.noisy[:] = [(plane * steps).round() / steps for plane in clip.noisy]
    stuck = None
    if kind in ("plain", "varied") and rng.random() < stuck_share:
        stuck = noises.stuck_pixels(clip.noisy[0], rng)
        clip.noisy[0] = (clip.noisy[0] + stuck).clamp(max=255)
    if not is_encoded and rng.random() < 0.07:
        dim(videos, rng)
        clip.noisy[:] = [(plane * SAMPLES_PER_LEVEL).round() / SAMPLES_PER_LEVEL for plane in clip.noisy]
    coding = encoders.choose_coding(rng, clean, kind == "coded") if is_encoded else None
    return Footage(clip.noise_free, clip.target, clip.noisy, variances, is_particle, coding, stuck)
