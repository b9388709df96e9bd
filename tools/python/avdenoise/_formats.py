"""From the shapes and types of a frame's arrays to the library's format, and back."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from ._arrays import Array, Kind, kind_of, sample_type_of
from ._native import ColorModel, FieldOrder, Format, Layout

Shape = tuple[int, ...]
LIBRARY_DEPTHS = {"uint8": range(8, 9), "uint16": range(9, 17), "float32": range(32, 33)}
DEPTHS = LIBRARY_DEPTHS | {"int16": range(9, 17)} | dict.fromkeys(("float16", "bfloat16", "float64"), range(32, 33))
LAYOUTS = {"rgb": Layout.interleaved, "bgr": Layout.interleaved_bgr}
MAX_SIDE = 16384


@dataclass(frozen=True)
class Form:
    """All that must stay the same from frame to frame."""

    kind: Kind
    sample_type: str
    dtype: Any
    """The array library's own, with the byte order."""
    shapes: tuple[Shape, ...]

    @property
    def is_swapped(self) -> bool:
        return not getattr(self.dtype, "isnative", True)

    def __str__(self) -> str:
        return f"{'byte-swapped ' * self.is_swapped}{self.sample_type} {' '.join(map(str, self.shapes))} of {self.kind}"


def form_of(planes: Sequence[Array]) -> Form:
    kinds = {(kind_of(plane), sample_type_of(plane), plane.dtype) for plane in planes}
    if len(kinds) != 1:
        raise TypeError("a frame needs one or more planes, all of one library, type and device")
    kind, sample_type, dtype = kinds.pop()
    if sample_type not in DEPTHS:
        raise TypeError(f"the type must be one of {', '.join(sorted(DEPTHS))}, not {sample_type}")
    return Form(kind, sample_type, dtype, tuple(tuple(plane.shape) for plane in planes))


def is_scaled(form: Form) -> bool:
    """Whether the samples go to the library as floats, with some range of theirs as its 0 to 1."""
    return form.sample_type not in ("uint8", "uint16")


def subsampled(side: int, shift: int) -> int:
    return -(-side >> shift)


def plane_shapes(video: Format, like: Form) -> tuple[Shape, ...]:
    whole = (video.height, video.width)
    if video.color_model != ColorModel.yuv:
        return (whole + like.shapes[0][2:],)
    chroma = (subsampled(video.height, video.chroma_shift_y), subsampled(video.width, video.chroma_shift_x))
    return (whole, chroma, chroma, whole)[: 3 + video.has_alpha]


def sample_type_for(video: Format) -> str:
    return next(name for name, depths in LIBRARY_DEPTHS.items() if video.bit_depth in depths)


def describe_planes(video: Format, form: Form) -> None:
    video.color_model, video.has_alpha = ColorModel.yuv, len(form.shapes) == 4
    for video.chroma_shift_y, video.chroma_shift_x in ((y, x) for y in range(3) for x in range(3)):
        if plane_shapes(video, form) == form.shapes:
            return
    raise ValueError(f"planes must be Y, U, V and maybe alpha, with chroma 1, 2 or 4 times smaller, not {form}")


def describe_pixels(video: Format, form: Form, channels: str) -> None:
    count = form.shapes[0][2:]
    if count not in ((), (1,), (3,), (4,)):
        raise ValueError(f"a frame's shape must be (height, width) or (height, width, 1, 3 or 4), not {form.shapes[0]}")
    video.color_model, video.full_range = ColorModel.gray, True
    if count > (1,):
        video.color_model, video.layout, video.has_alpha = ColorModel.rgb, LAYOUTS[channels], count == (4,)


def format_of(form: Form, bit_depth: int | None, channels: str, field_order: str) -> Format:
    if channels not in LAYOUTS:
        raise ValueError(f"channels must be 'rgb' or 'bgr', not {channels!r}")
    if field_order not in FieldOrder.__members__:
        raise ValueError(f"field_order must be one of {', '.join(FieldOrder.__members__)}, not {field_order!r}")
    depths, sides = DEPTHS[form.sample_type], form.shapes[0][:2]
    if bit_depth is not None and (not isinstance(bit_depth, Integral) or bit_depth not in depths):
        raise ValueError(f"{form.sample_type} samples cannot have a bit_depth of {bit_depth!r}")
    if len(sides) < 2 or not all(1 <= side <= MAX_SIDE for side in sides):
        raise ValueError(f"a frame's shape must start with a height and width of 1 to {MAX_SIDE}, not {form.shapes[0]}")
    video = Format()
    video.height, video.width = sides
    video.bit_depth = 32 if is_scaled(form) else bit_depth or depths[-1]
    video.field_order = FieldOrder[field_order]
    if len(form.shapes) > 1:
        describe_planes(video, form)
    else:
        describe_pixels(video, form, channels)
    return video
