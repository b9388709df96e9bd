"""What DLPack leaves to each array library: making and casting arrays, and naming the current stream."""

import contextlib
import sys
from dataclasses import dataclass
from typing import Any

Array = Any
LIBRARIES = {"numpy": "ndarray", "torch": "Tensor", "cupy": "ndarray"}
NO_SYNCHRONIZATION = -1  # As DLPack's stream. The copies go on the array's own current stream, so they need none.


@dataclass(frozen=True)
class Kind:
    """An array's library, and the GPU that it is on, if any."""

    library: str
    gpu: int | None

    def __str__(self) -> str:
        return f"{self.library} on {'the host' if self.gpu is None else f'cuda:{self.gpu}'}"

    @property
    def module(self) -> Any:
        """An array of a library shows that it has been imported, so none is imported here."""
        return sys.modules[self.library]

    def current(self) -> contextlib.AbstractContextManager[object]:
        """Makes the GPU, if any, the library's current one."""
        if self.gpu is None:
            return contextlib.nullcontext()
        return self.module.cuda.device(self.gpu) if self.library == "torch" else self.module.cuda.Device(self.gpu)

    def stream(self) -> int:
        if self.gpu is None:
            return 0
        if self.library == "torch":
            return self.module.cuda.current_stream(self.gpu).cuda_stream
        with self.current():  # Before CuPy 13, this call takes no device.
            return self.module.cuda.get_current_stream().ptr

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Array:
        """`dtype` is the library's own, or a name."""
        if self.library == "torch":
            dtype = getattr(self.module, dtype) if isinstance(dtype, str) else dtype
            return self.module.empty(shape, dtype=dtype, device="cpu" if self.gpu is None else f"cuda:{self.gpu}")
        with self.current():
            return self.module.empty(shape, dtype)

    def cast(self, array: Array, sample_type: str) -> Array:
        """It may return the array itself. Call it only while the GPU is current."""
        if self.library == "torch":
            return array.detach().to(getattr(self.module, sample_type))
        return array.astype(sample_type, copy=False)

    def copy(self, array: Array) -> Array:
        with self.current():
            return array.detach().clone() if self.library == "torch" else array.copy()

    def on_host(self, array: Array) -> Array:
        """As a NumPy array. From a GPU, this waits for the current stream."""
        if self.library == "torch":
            return array.detach().cpu().double().numpy()  # NumPy has no bfloat16.
        with self.current():
            return array if self.gpu is None else array.get()

    def shared(self, array: Array) -> object:
        """The array as the compiled module takes it. Only one that is not contiguous is copied, on its own device."""
        with self.current():
            array = array.detach().contiguous() if self.library == "torch" else self.module.ascontiguousarray(array)
            return array if self.gpu is None else array.__dlpack__(stream=NO_SYNCHRONIZATION)


def kind_of(array: Array) -> Kind:
    for library, name in LIBRARIES.items():
        if library not in sys.modules or not isinstance(array, getattr(sys.modules[library], name)):
            continue
        if library == "cupy":
            return Kind(library, array.device.id)
        if library == "torch" and array.device.type not in ("cpu", "cuda"):
            raise TypeError(f"a tensor must be on the CPU or on a CUDA device, not on {array.device}")
        return Kind(library, array.device.index if library == "torch" and array.is_cuda else None)
    raise TypeError(f"expected a NumPy, PyTorch or CuPy array, not {type(array).__name__}")


def sample_type_of(array: Array) -> str:
    """The type's name, whatever its byte order."""
    return getattr(array.dtype, "name", str(array.dtype).removeprefix("torch."))
