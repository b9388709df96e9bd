"""The package's two entry points."""

import functools
import itertools
import math
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from . import _native
from ._arrays import Array, kind_of
from ._formats import Form, form_of, format_of, plane_shapes, sample_type_for

Frame = TypeVar("Frame")
OptionValue = bool | int | float | str | tuple[int, int] | list[int] | None
Channels = Literal["rgb", "bgr"]
FieldOrder = Literal["progressive", "top_first", "bottom_first"]
FLOAT_MEAN_LIMIT = 8  # Highlights in linear light go far above 1, but a whole frame does not.
FLOAT_FLOOR, SHARE_BELOW_FLOOR = -0.1, 0.05  # Noise reaches a little below black. Normalised samples go much further.


@dataclass(frozen=True)
class Denoised(Generic[Frame]):
    frame: Frame
    index: int
    sigma: tuple[float, ...]
    """The noise in Y, U and V, or in RGB's opponent colours, in 8-bit levels. Gray has the first alone."""
    starts_scene: bool
    is_repeat: bool
    repaired_share: float
    """Of the pixels, those that `dirt` and `scratches` changed."""
    exposure_change: float
    """The mean gain that `deflicker` applied."""


def parse_options(options: Mapping[str, OptionValue]) -> _native.Options:
    parsed = _native.Options()
    for name, value in options.items():
        if isinstance(value, tuple | list):
            parsed.set(name, "x".join(map(str, value)))
        elif value is not None:
            parsed.set(name, {"True": "true", "False": "false"}.get(str(value), str(value)))
    parsed.validate()
    return parsed


def planes_of(frame: Any) -> Sequence[Array]:
    return frame if isinstance(frame, tuple | list) else (frame,)


class Engine:
    """The compiled denoiser, for frames of one form."""

    def __init__(self, form: Form, video: _native.Format, options: Mapping[str, OptionValue]) -> None:
        if form.kind.gpu is not None:
            device, asked = f"cuda:{form.kind.gpu}", options.get("device")
            if asked is not None and str(asked) not in ("auto", "cuda", device):
                raise ValueError(f"frames on {device} stay there, so device cannot be {asked!r}")
            options = {**options, "device": device}
        parsed = parse_options(options)
        self.form, self.native = form, _native.Denoiser(video, parsed)
        self.input_depth, self.is_first_frame = video.bit_depth, True
        self.output_shapes = plane_shapes(self.native.output_format, form)
        self.output_type = sample_type_for(self.native.output_format)
        for warning in filter(None, [self.native.device_warning, *parsed.warnings(video)]):
            warnings.warn(warning, stacklevel=3)

    def check_range(self, frame: Any) -> None:
        """Warns of samples on another scale than the format's. On a GPU that would mean waiting, so it is not done."""
        depth = self.input_depth
        if self.form.kind.gpu is not None or depth in (8, 16):
            return
        plane = planes_of(frame)[0]
        mean = float((plane.detach().double() if self.form.kind.library == "torch" else plane).mean())
        if mean > (FLOAT_MEAN_LIMIT if depth == 32 else 2**depth):
            scale = "floats run from 0 to 1" if depth == 32 else f"{depth}-bit samples end at {2**depth - 1}"
            warnings.warn(f"the first frame's mean is {mean:.0f}, but {scale}", stacklevel=4)
        elif depth == 32 and int((plane < FLOAT_FLOOR).sum()) > SHARE_BELOW_FLOOR * math.prod(plane.shape):
            warnings.warn("floats run from 0 to 1, and those below 0 keep their noise", stacklevel=4)

    def shared(self, frame: Any) -> list[object]:
        planes = planes_of(frame)
        if (form := form_of(planes)) != self.form:
            raise ValueError(f"every frame must be like the first, {self.form}, not {form}")
        return [form.kind.shared(plane) for plane in planes]

    def push(self, frame: Any, reference: Any) -> None:
        if self.is_first_frame:
            self.is_first_frame = False
            self.check_range(frame)
        self.native.push(
            self.shared(frame), [] if reference is None else self.shared(reference), self.form.kind.stream()
        )

    def pull_into(self, planes: Sequence[Array]) -> _native.FrameInfo:
        return self.native.pull([self.form.kind.shared(plane) for plane in planes], self.form.kind.stream())

    def pull_ready(self) -> list[Denoised[Any]]:
        results = []
        while self.native.ready:
            planes = tuple(self.form.kind.empty(shape, self.output_type) for shape in self.output_shapes)
            info, frame = self.pull_into(planes), planes if len(planes) > 1 else planes[0]
            facts = info.starts_scene, info.is_repeat, info.repaired_share, info.exposure_change
            results.append(Denoised(frame, info.index, tuple(info.sigma), *facts))
        return results


class Denoiser:
    """Denoises a stream of frames in bounded memory. The first frame sets the size, the type and the device.

    A frame is an array of (height, width) or (height, width, 3 or 4), or a tuple of Y, U, V and maybe alpha planes. Its
    type is uint8, uint16 or float32. Floats run from 0 to 1, and chroma from -0.5 to 0.5. `bit_depth` is for uint16
    samples of fewer than 16 bits. `OPTIONS` has the options: `preset="fast"`, `resize=(1280, 720)`.

    A frame on a GPU is read and written in order on the current stream, and never passes through the host.
    """

    def __init__(
        self,
        *,
        bit_depth: int | None = None,
        channels: Channels = "rgb",
        field_order: FieldOrder = "progressive",
        **options: OptionValue,
    ) -> None:
        parse_options(options)
        self._options, self._description = options, (bit_depth, channels, field_order)
        self._engine: Engine | None = None
        self._lock = threading.Lock()  # The compiled calls release the GIL.

    def __reduce__(self) -> tuple[Callable[[], "Denoiser"], tuple[()]]:
        """A copy, such as a data loader's worker gets, has the same settings and none of the frames."""
        settings: dict[str, Any] = dict(zip(("bit_depth", "channels", "field_order"), self._description, strict=True))
        return functools.partial(Denoiser, **(settings | self._options)), ()

    def push(self, frame: Frame, reference: Frame | None = None) -> list[Denoised[Frame]]:
        """Takes a frame, and returns those that it makes ready. With `reference=True`, each comes with a reference."""
        with self._lock:
            if self._engine is None:
                form = form_of(planes_of(frame))
                self._engine = Engine(form, format_of(form, *self._description), self._options)
            self._engine.push(frame, reference)
            return self._engine.pull_ready()

    def flush(self) -> list[Denoised[Any]]:
        """Ends the video, and returns its remaining frames. Another video of the same form may follow."""
        with self._lock:
            if self._engine is None:
                return []
            self._engine.native.flush()
            results = self._engine.pull_ready()
            self._engine.native.reset(0)
            return results

    def reset(self) -> None:
        """Drops the frames that are held back. Another video of the same form may follow."""
        with self._lock:
            if self._engine is not None:
                self._engine.native.reset(0)

    def stream(self, frames: Iterable[Frame], references: Iterable[Frame] | None = None) -> Iterator[Denoised[Frame]]:
        """Denoises one whole video. Frames that an earlier one left behind are dropped."""
        self.reset()
        guides: Iterable[Frame | None] = itertools.repeat(None) if references is None else references
        for frame, reference in zip(frames, guides, strict=references is not None):
            yield from self.push(frame, reference)
        yield from self.flush()


def denoise(
    video: Frame,
    *,
    reference: Frame | None = None,
    bit_depth: int | None = None,
    channels: Channels = "rgb",
    field_order: FieldOrder = "progressive",
    **options: OptionValue,
) -> Frame:
    """Denoises (frames, height, width) or (frames, height, width, 3 or 4), into a new array of the same kind.

    `reference` is a clip to match on. The other arguments are those of `Denoiser`.
    """
    clip: Array = video
    guide: Array = reference
    kind = kind_of(clip)
    if clip.ndim not in (3, 4):
        shapes = "(frames, height, width) or (frames, height, width, 3 or 4)"
        raise ValueError(f"a video's shape must be {shapes}, not {tuple(clip.shape)}")
    if clip.ndim == 3 and clip.shape[2] in (3, 4):
        raise ValueError(f"the shape {tuple(clip.shape)} is that of one colour picture: pass picture[None]")
    whole = form_of([clip])
    if guide is not None and form_of([guide]) != whole:
        raise ValueError(f"the reference must be like the video, {whole}, not {form_of([guide])}")
    form = Form(kind, whole.sample_type, (whole.shapes[0][1:],))
    options["reference"] = True if guide is not None else None
    engine = Engine(form, format_of(form, bit_depth, channels, field_order), options)

    result, done = kind.empty((len(clip), *engine.output_shapes[0]), engine.output_type), 0
    for index in range(len(clip) + 1):
        if index < len(clip):
            engine.push(clip[index], None if guide is None else guide[index])
        else:
            engine.native.flush()
        while engine.native.ready:
            engine.pull_into([result[done]])
            done += 1
    return result
