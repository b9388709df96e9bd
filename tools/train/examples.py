"""The refiner's training examples: frames as the product's own kernels describe them."""

import ctypes
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

import refiner
from fields import Planes, shrunk, subsampling_of
from footage import SAMPLES_PER_LEVEL
from supply import Clip, Setting

PIECE = 16  # The product keeps a plane for each run of this many channels.

# Features, and the errors to be corrected in the sites' units, each (frames, rows, columns, channels). After the
# errors of a site comes 1 if a fault there would catch the eye, and then for each luma pixel 1 if it lies on a stuck
# pixel's trail. Last comes what the teacher would add to each of the site's values.
Examples = tuple[Tensor, Tensor]
ERROR_CHANNELS = 2 * refiner.SITE_VALUES + 1 + refiner.SITE_LUMA
FOREIGN = 6 * refiner.STEPS_PER_UNIT  # A neighbour that differs by more shows something else.


def as_sites(planes: Planes) -> Tensor:
    squares = planes[0].unflatten(2, (-1, 2)).unflatten(1, (-1, 2)).transpose(2, 3).flatten(3)
    across, down = subsampling_of(planes)
    return torch.cat([squares, *(shrunk(plane, (1 - across, 1 - down))[..., None] for plane in planes[1:])], 3)


def wanted_share(overstatement: float) -> float:
    """A sigma far from the truth asks for more or less than the true noise to go. NL4D obeys, and is then left be."""
    return float(np.interp(overstatement, (0.25, 0.6, 1.3, 2), (0, 1, 1, 0))) if overstatement else 1


def neighbors_luma(features: Tensor) -> Tensor:
    """As (..., picture, pixel)."""
    pictures = features[..., refiner.ALIGNED : refiner.TRUST].unflatten(-1, (-1, refiner.SITE_VALUES))
    return pictures[..., : refiner.SITE_LUMA]


def has_intruder(features: Tensor) -> Tensor:
    """The sites where a neighbour shows something else altogether, such as a stuck pixel, if the frame has few."""
    differs = neighbors_luma(features).abs().amax((-2, -1)) > FOREIGN
    return differs & (differs.float().mean((1, 2), keepdim=True) < 0.1)


def has_bright_speck(features: Tensor) -> Tensor:
    """The luma pixels where a neighbour is far brighter, but for those among many others, as at an object's edge."""
    is_brighter = neighbors_luma(features).amax(-2) > FOREIGN
    return is_brighter & (functional.avg_pool2d(is_brighter.float().mean(-1), 5, 1, 2) < 0.08)[..., None]


class View(NamedTuple):
    """What a refiner is given for some frames of a clip. Repeats are left out."""

    frames: list[int]
    features: Tensor
    units: Tensor  # In levels, for each of a site's values.
    filtered: Planes  # The whole clip, as the filters before that refiner leave it.


class FeatureTap:
    """Part of the library that the `avdenoise_tap` target builds. Each thread gets its own denoisers."""

    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(path.resolve()))
        self.library.avdenoise_open_features.restype = ctypes.c_void_p
        self.handles: dict[tuple[int, ...], ctypes.c_void_p] = {}

    def view(
        self, size: str, noisy: Planes, frames: list[int], setting: Setting, sigmas: Sequence[float] = (0, 0)
    ) -> View:
        """The work goes on the thread's current stream. A sigma of 0, for luma or for chroma, is measured."""
        length, height, width = noisy[0].shape
        device = noisy[0].device
        key = (threading.get_ident(), width, height, *subsampling_of(noisy), size == "large", *setting)
        if key not in self.handles:
            stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream if device.type == "cuda" else None)
            handle = self.library.avdenoise_open_features(*key[1:], noisy[0].is_cuda, stream)
            self.handles[key] = ctypes.c_void_p(handle)

        samples = (torch.cat([plane.flatten() for plane in noisy]) * SAMPLES_PER_LEVEL).int().short()
        filtered = torch.empty_like(samples)
        sites = height * width // 4
        # Each site's two units are floats, which take the room of eight features.
        written = torch.empty(len(frames), sites * (refiner.FEATURES + 8), dtype=torch.int8, device=device)
        wanted = (ctypes.c_void_p * length)()
        for place, frame in enumerate(frames):
            wanted[frame] = written[place].data_ptr()
        pointers = (ctypes.c_void_p(tensor.data_ptr()) for tensor in (samples, filtered))
        self.library.avdenoise_features(self.handles[key], *pointers, length, *map(ctypes.c_float, sigmas), wanted)
        places = [place for place, frame in enumerate(frames) if wanted[frame] is None]
        features, units = (written if len(places) == len(frames) else written[places]).split(
            sites * refiner.FEATURES, 1
        )
        shape = (height // 2, width // 2)
        levels = ((filtered.int() & 0xFFFF) / SAMPLES_PER_LEVEL).split([plane.numel() for plane in noisy])
        return View(
            [frames[place] for place in places],
            features.unflatten(1, (refiner.FEATURES // PIECE, *shape, PIECE)).permute(0, 2, 3, 1, 4).flatten(3),
            refiner.for_site_values(units.view(torch.float).unflatten(1, (*shape, 2))),
            [found.view(plane.shape) for found, plane in zip(levels, noisy, strict=True)],
        )

    def describe(self, clip: Clip) -> list[Examples]:
        """For each refiner, or nothing if a frame is a repeat.

        The small one's teacher is the large one. What that adds is not known yet, so the teacher's channels hold the
        way to the frame that it starts from.
        """
        task = clip.task
        views = [self.view(size, clip.noisy, task.frames, task.setting, task.sigmas) for size in refiner.SIZES]
        if views[0].frames != task.frames:
            return []
        starts = [[torch.stack([plane[frame] for frame in task.frames]) for plane in view.filtered] for view in views]

        def examples_of(view: View, start: Planes) -> Examples:
            left = [(clip.target[i] - start[i]) * wanted_share(task.overstatements[i > 0]) for i in range(3)]
            # A stuck pixel may be a star, so it is left as it comes. Putting it back would bring its noise too.
            left[0] *= clip.is_stuck == 0
            way = as_sites([later - own for later, own in zip(starts[-1], start, strict=True)])
            errors, way = ((part / view.units).clamp(-100, 100).half() for part in (as_sites(left), way))
            is_conspicuous = ((clip.has_particle > 0) | has_intruder(view.features))[..., None]
            is_trail = has_bright_speck(view.features) & task.has_stuck_pixels
            return view.features, torch.cat([errors, is_conspicuous, is_trail, way], 3)

        return [examples_of(view, start) for view, start in zip(views, starts, strict=True)]
