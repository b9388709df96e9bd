"""All that a worker needs to know."""

import hashlib
import os
import subprocess
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path

from .images import images_by_number, is_sequence
from .maker import FIRST_VERSION, version_of
from .system import Failure, as_json, capture, stamp_of

MOST_PARTS = 1000  # Slurm's default limit.


@dataclass
class Recipe:
    """What decides the parts' contents."""

    input: str
    reference: str | None
    stamps: list[list[int]]
    options: list[str]
    device_kind: str

    def files(self) -> list[str]:
        return [self.input] if self.reference is None else [self.input, self.reference]

    def frame_rate(self) -> str | None:
        words = [word for option in self.options for word in option.split("=", 1)]
        return next((value for name, value in reversed([*pairwise(words)]) if name == "--frame-rate"), None)

    def require_unchanged_files(self) -> None:
        for path, stamp in zip(self.files(), self.stamps, strict=True):
            if stamp_of(path) != stamp:
                raise Failure(f"{path} has changed since the job began")


@dataclass
class Settings:
    """What may change between the runs of one job."""

    program: str
    cwd: str
    output: str
    extension: str
    device: str
    threads: int | None
    track_options: list[str]
    overwrite: bool
    quiet: bool
    keeps_images: bool = False  # Those of OUT that exist are not written again.


@dataclass
class Plan:
    recipe: Recipe
    settings: Settings
    borders: list[int]  # Each part's first frame, and then the number of frames.

    def parts(self) -> range:
        return range(len(self.borders) - 1)

    def writes_images(self) -> bool:
        """Parts then write straight into OUT, and nothing is left to join."""
        return is_sequence(self.settings.output)

    def images_of(self, part: int) -> list[str]:
        """Those of OUT's images that exist and are this part's frames."""
        source = self.recipe.input
        numbers = sorted(images_by_number(source)) if is_sequence(source) else range(1, self.borders[-1] + 1)
        written = images_by_number(self.settings.output)
        return [written[number] for number in numbers[self.borders[part] : self.borders[part + 1]] if number in written]

    def frames_of(self, part: int) -> str:
        """The last part is open, so that a miscount cannot cut the film short."""
        return f"{self.borders[part]}:{self.borders[part + 1] if part + 1 in self.parts() else ''}"

    def digest(self, maker: str) -> str:
        """A part's record holds this. So no version takes another's part for finished, even if both are running."""
        made_by = [] if version_of(maker) == FIRST_VERSION else [maker]
        return hashlib.sha256(as_json([asdict(self.recipe), self.borders, *made_by])).hexdigest()

    def denoise(self, output: Path, frames: str, options: list[str]) -> subprocess.CompletedProcess[str]:
        recipe, settings = self.recipe, self.settings
        reference = [] if recipe.reference is None else ["--reference", recipe.reference]
        command = [settings.program, recipe.input, str(output), "--quiet", "--frames", frames, *reference, *options]
        return capture(command, settings.cwd if os.path.isdir(settings.cwd) else None)
