"""The compiled denoiser, for frames of one form."""

import collections
import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import _native
from ._arrays import Array, kind_of
from ._conversion import INT16, Conversion, mask_bytes
from ._formats import Form, form_of, format_of, is_scaled, plane_shapes, sample_type_for
from ._ranges import TOLERATED_SHARE, UNIT, Probe, Range, neighbors_in

OptionValue = bool | int | float | str | tuple[int, int] | list[int] | None
LEAST_LEVELS = {"sigma": 0.001, "chroma_sigma": 0.001, "bilateral_range_sigma": 0.1}
"""The options that count in levels, each with the least that it is scaled to."""


@dataclass(frozen=True)
class Description:
    """What the caller says of the frames."""

    bit_depth: int | None
    channels: str
    field_order: str
    value_range: tuple[float, float] | None


@dataclass(frozen=True)
class Extras:
    """What may come with a frame."""

    reference: Any = None
    mask: Array = None
    settings: Mapping[str, float] | None = None


def parse_options(options: Mapping[str, OptionValue]) -> _native.Options:
    parsed = _native.Options()
    for name, value in options.items():
        if isinstance(value, tuple | list):
            parsed.set(name, "x".join(map(str, value)))
        elif value is not None:
            parsed.set(name, {"True": "true", "False": "false"}.get(str(value), str(value)))
    parsed.validate()
    return parsed


def number_in(options: Mapping[str, OptionValue], name: str) -> float | None:
    return None if options.get(name) in (None, "auto") else float(str(options[name]))


def is_on(options: Mapping[str, OptionValue], name: str) -> bool:
    text = str(options.get(name)).lower()
    return text == "true" or (text not in ("none", "false") and float(text) > 0)


def planes_of(frame: Any) -> Sequence[Array]:
    return frame if isinstance(frame, tuple | list) else (frame,)


def nominal_range(form: Form, description: Description) -> Range:
    """Black and white, between which lie the 255 levels that options count in."""
    if description.value_range is None:
        if form.sample_type != "int16":
            return UNIT
        depth = description.bit_depth or 16
        return INT16 if depth == 16 else Range(0, 2**depth - 1)
    if not is_scaled(form):
        raise ValueError(f"value_range is for floats and int16, not {form.sample_type}; uint16 takes a bit_depth")
    given = Range(*map(float, description.value_range))
    if not 0 < given.span < math.inf:
        raise ValueError(f"value_range must be (black, white), with white the higher, not {description.value_range}")
    return given


class Engine:
    """Call `start` before the first frame of each video. To change the range, pull every frame and call it again."""

    def __init__(self, form: Form, description: Description, options: Mapping[str, OptionValue]) -> None:
        if form.kind.gpu is not None:
            device, asked = f"cuda:{form.kind.gpu}", options.get("device")
            if asked is not None and str(asked) not in ("auto", "cuda", device):
                raise ValueError(f"frames on {device} stay there, so device cannot be {asked!r}")
            options = {**options, "device": device}
        self.form, self.options = form, options
        self.video = format_of(form, description.bit_depth, description.channels, description.field_order)
        output = parse_options(options).output_format(self.video)
        if form.sample_type == "int16" and number_in(options, "depth") is not None:
            raise ValueError("int16 samples come back as int16, so depth cannot be given")
        self.output_shapes, self.library_type = plane_shapes(output, form), sample_type_for(output)
        self.keeps_type = self.library_type == sample_type_for(self.video)
        self.output_type = form.dtype if self.keeps_type else self.library_type

        self.nominal, self.finds_range = nominal_range(form, description), description.value_range is None
        self.chroma_shift = 0.5 if self.nominal == UNIT else 0
        self.levels = {name: level for name in LEAST_LEVELS if (level := number_in(options, name)) is not None}
        self.has_second_pass = self.nominal == UNIT and not is_on(options, "unit_range")
        self.used = self.nominal
        self.conversions: list[Conversion] = []
        self.originals: collections.deque[list[Array]] = collections.deque()
        self.denoiser: _native.Denoiser | None = None

    @property
    def native(self) -> _native.Denoiser:
        assert self.denoiser is not None
        return self.denoiser

    def checked(self, frame: Any) -> Sequence[Array]:
        planes = planes_of(frame)
        if (form := form_of(planes)) != self.form:
            raise ValueError(f"every frame must be like the first, {self.form}, not {form}")
        return planes

    def range_with(self, frame: Any, found: Range | None) -> Range | None:
        """The range for a frame and those before it, which had `found`. Raises if the frame cannot be done right."""
        planes, depth = self.checked(frame), self.video.bit_depth
        if 8 < depth < 16 and (neighbors_in(planes[0]) >= 2**depth).mean() > TOLERATED_SHARE:
            raise ValueError(f"with a bit_depth of {depth}, samples end at {2**depth - 1}, but these go higher")
        if not is_scaled(self.form) or not self.finds_range:
            return None
        probe = Probe(planes, self.chroma_shift, self.has_second_pass)
        wider = probe.widened(found, self.nominal)
        if wider == found:
            return found
        needs_scale = [*self.levels] + ["deflicker"] * bool(number_in(self.options, "deflicker"))
        needs_scale += ["depth"] * (not self.keeps_type)
        if needs_scale and not probe.is_on_scale(self.nominal):
            raise ValueError(
                f"{needs_scale[0]} must know black and white, but the samples run from {probe.pairs.min():.4g} to "
                f"{probe.pairs.max():.4g}, not from {self.nominal.low} to {self.nominal.high}: "
                "give value_range=(black, white)"
            )
        # The library's integers stand for the nominal range, and hold nothing outside it.
        return wider if self.keeps_type else self.nominal

    def start(self, found: Range | None, first_index: int = 0) -> None:
        used, is_first = found or self.nominal, self.denoiser is None
        chroma_zero = used.low + used.span / 2 - self.chroma_shift
        zeros = (used.low, chroma_zero, chroma_zero, used.low)[: len(self.form.shapes)]
        self.conversions = [Conversion(self.form, zero, used.span) for zero in zeros]
        is_nominal = used == self.nominal
        if is_first or (self.levels and used.span != self.used.span) or is_nominal != (self.used == self.nominal):
            self.denoiser = None  # Its memory is needed for the next.
            self.video.half_floats = self.form.sample_type == "float16" and not self.conversions[0].is_needed
            gain = self.nominal.span / used.span
            levels = {name: min(max(level * gain, LEAST_LEVELS[name]), 255) for name, level in self.levels.items()}
            # A range that was fitted holds the samples, as does that of int16.
            is_held = not is_nominal or self.form.sample_type == "int16"
            held = {"unit_range": True} if is_held else {}
            self.denoiser = _native.Denoiser(self.video, parse_options({**self.options, **levels, **held}))
            idle = parse_options(self.options).warnings(self.video)
            for warning in filter(None, [self.native.device_warning, *idle] if is_first else []):
                warnings.warn(warning, stacklevel=3)
        self.native.reset(first_index)
        self.used = used
        self.originals.clear()

    def keeps_originals(self) -> bool:
        """Whether samples are to come through bit for bit that the way to the library and back would round."""
        is_bypassed = any(number_in(self.options, f"{part}strength") == 0 for part in ("", "luma_", "chroma_"))
        is_bypassed |= any(number_in(self.options, tone) == 0 for tone in ("shadows", "midtones", "highlights"))
        is_bypassed |= is_on(self.options, "mask") or is_on(self.options, "frame_settings")
        is_rounded = is_scaled(self.form) and self.conversions[0].is_needed
        is_alike = self.keeps_type and self.output_shapes == self.form.shapes
        return (is_bypassed or self.video.has_alpha) and is_rounded and is_alike

    def shared(self, frame: Any) -> list[object]:
        pairs = zip(self.conversions, self.checked(frame), strict=True)
        return [self.form.kind.shared(conversion.to_library(plane)) for conversion, plane in pairs]

    def push(self, frame: Any, extras: Extras) -> None:
        kind = self.form.kind
        reference = [] if extras.reference is None else self.shared(extras.reference)
        mask = [] if extras.mask is None else [kind_of(extras.mask).shared(mask_bytes(extras.mask, self.form))]
        settings = parse_options(extras.settings) if extras.settings else None
        self.native.push(self.shared(frame), reference, mask, settings, kind.stream())
        if self.keeps_originals():
            self.originals.append([kind.copy(plane) for plane in planes_of(frame)])

    def pull_into(self, targets: Sequence[Array]) -> _native.FrameInfo:
        """`targets` have the output's shapes and type."""
        kind = self.form.kind
        if not (self.keeps_type and self.conversions[0].is_needed):
            return self.native.pull([kind.shared(target) for target in targets], kind.stream())
        planes = [kind.empty(shape, self.library_type) for shape in self.output_shapes]
        info = self.native.pull([kind.shared(plane) for plane in planes], kind.stream())
        originals = self.originals.popleft() if self.originals else [None] * len(planes)
        for conversion, plane, target, original in zip(self.conversions, planes, targets, originals, strict=True):
            conversion.store(plane, target, original)
        return info
