"""What DLPack leaves to each array library: making arrays, and naming the current stream. None is imported here."""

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

    def stream(self) -> int:
        if self.gpu is None:
            return 0
        cuda = sys.modules[self.library].cuda
        if self.library == "torch":
            return cuda.current_stream(self.gpu).cuda_stream
        return cuda.get_current_stream(self.gpu).ptr

    def empty(self, shape: tuple[int, ...], sample_type: str) -> Array:
        module = sys.modules[self.library]
        if self.library == "torch":
            device = "cpu" if self.gpu is None else f"cuda:{self.gpu}"
            return module.empty(shape, dtype=getattr(module, sample_type), device=device)
        if self.library == "cupy":
            with module.cuda.Device(self.gpu):
                return module.empty(shape, sample_type)
        return module.empty(shape, sample_type)

    def shared(self, array: Array) -> object:
        """The array as the compiled module takes it. Only one that is not contiguous is copied, on its own device."""
        if self.library == "torch":
            array = array.detach().contiguous()
        elif self.library == "cupy":
            with array.device:
                return sys.modules["cupy"].ascontiguousarray(array).__dlpack__(stream=NO_SYNCHRONIZATION)
        else:
            array = sys.modules["numpy"].ascontiguousarray(array)
        if self.gpu is None:
            return array
        with sys.modules["torch"].cuda.device(self.gpu):
            return array.__dlpack__(stream=NO_SYNCHRONIZATION)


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
    return str(array.dtype).removeprefix("torch.")
