"""A video denoiser that needs no settings, for NumPy, PyTorch and CuPy arrays.

`denoise` takes a whole clip, and `Denoiser` a stream of frames. `OPTIONS` has the help of each option that they take.
"""

from . import _native
from ._denoiser import Denoised, Denoiser, denoise
from ._engine import OptionValue

__all__ = ["OPTIONS", "Denoised", "Denoiser", "OptionValue", "denoise"]
__version__ = _native.version

OPTIONS = _native.option_help()
