"""Immutable arrays with calibrated axes and a unit."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._axis import Axis
from ._described import Operand
from ._errors import InputError, UnsupportedError
from ._lazy import Slicer
from ._native import Description
from ._native import Tensor as NativeTensor
from ._results import maker_of
from ._values import plain, text
from ._waiting import Waiting, compute_waiting, enqueue
from ._xarray import parts_of_xarray, to_xarray


class Tensor(Operand):
    """Made by `tensor`, `open` or an operation. `np.asarray` gives a read-only view of the values."""

    _waiting: Waiting | None = None

    def __init__(self, native: NativeTensor | Waiting) -> None:
        if isinstance(native, Waiting):
            self._waiting = native
            enqueue(self, native)
        else:
            self._native = native

    @cached_property
    def _native(self) -> NativeTensor:
        assert self._waiting
        return self._waiting.value()

    @property
    def _description(self) -> Description:
        return (self._waiting or self._native).description

    def to(self, device: str) -> "Tensor":
        return Tensor(self._native.to(text("device", device)))

    def _require_host(self, error: type[Exception]) -> None:
        if self.device != "cpu":
            raise error(f'this tensor is on {self.device}; bring it here with to("cpu")')

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        self._require_host(UnsupportedError)
        # A memoryview asks for the true strides, and passes on the read-only flag.
        view = memoryview(self._native.buffer())
        return np.array(view, dtype) if copy else np.asarray(view, dtype)

    def __int__(self) -> int:
        return int(np.asarray(self))

    def __bool__(self) -> bool:
        return bool(np.asarray(self))

    def __float__(self) -> float:
        return float(np.asarray(self))

    def __complex__(self) -> complex:
        return complex(np.asarray(self))

    def __format__(self, specification: str) -> str:
        return format(np.asarray(self)[()], specification) if specification else repr(self)

    def __repr__(self) -> str:
        if self.ndim == 0:
            return f"<Tensor {self._summary()}: {np.asarray(self.to('cpu'))}>"
        if self.device != "cpu" or self._native.is_in_file:
            place = "read as it is needed" if self.device == "cpu" else f"on {self.device}"
            return f"<Tensor {self._summary()}\n  {place}>"
        values = np.array2string(
            np.asarray(self), threshold=40, edgeitems=3 if self.ndim < 3 else 2, precision=5, prefix="  "
        )
        return f"<Tensor {self._summary()}\n  {values}>"

    def __reduce__(self) -> tuple[Any, ...]:
        values = np.asarray(self.to("cpu"))
        return _unpickled, (values, list(self.axes), self.unit, self.attrs, self.device)

    def __dlpack__(self, *, copy: bool | None = None, **options: Any) -> Any:
        """Shared and read-only where both sides can say so, which takes DLPack 1.0. Otherwise a copy."""
        self._require_host(BufferError)
        array = np.asarray(self)
        versioned = np.lib.NumpyVersion(np.__version__) >= "2.1.0" and options.get("max_version")
        # PyTorch aborts on a negative stride.
        shared = versioned and versioned >= (1, 0) and not copy and min(array.strides, default=0) >= 0
        if copy is False and not shared:
            raise BufferError("this tensor cannot be shared as read-only, so it must be copied")
        return (array if shared else array.copy()).__dlpack__(**(options if versioned else {}))

    def __dlpack_device__(self) -> tuple[int, int]:
        self._require_host(BufferError)
        return np.empty(0).__dlpack_device__()

    def to_xarray(self) -> Any:
        """A DataArray with these axes as its coordinates, and units in `attrs["units"]`."""
        return to_xarray(self)


def from_xarray(array: Any) -> Tensor:
    """Copy a DataArray. Dates become seconds from the first, and text becomes labels."""
    return tensor(*parts_of_xarray(array))


def _unpickled(values: Any, axes: list[Axis], unit: str, attrs: dict[str, Any], device: str) -> Tensor:
    return tensor(values, axes, unit, attrs).to(device)


def from_dlpack(array: Any, axes: Sequence[Axis | str | None] | None = None, unit: str = "") -> Tensor:
    """Copy an array of any library that speaks DLPack, from host memory."""
    if not hasattr(array, "__dlpack__"):
        raise InputError(f"a {type(array).__name__} does not speak DLPack; td.tensor takes it")
    # NumPy 1 will not export an array that is read-only.
    return tensor(array if isinstance(array, np.ndarray) else np.from_dlpack(array), axes, unit)


def borrowed(value: Any) -> _native.Tensor:
    """A tensor's own data, or a view of an array's memory that must not be kept."""
    if isinstance(value, Tensor):
        return value._native
    if isinstance(value, np.ma.MaskedArray):
        raise InputError("a tensor has no mask; pass array.filled(np.nan)")
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise InputError(f"the input is not an array: {error}") from None
    if array.dtype.kind not in "biufc":
        raise InputError(f"a tensor holds booleans or numbers, not {array.dtype}")
    if not (array.dtype.isnative and array.flags.aligned) or any(
        step % array.itemsize for step in array.strides
    ):
        array = array.astype(array.dtype.newbyteorder("="))
    return _native.borrow(array, array.dtype.name)


def _fitted(axis: Axis | str | None, size: int) -> _native.Axis:
    if not isinstance(axis, Axis):
        return _native.Axis({"name": text("axes", axis), "size": size})
    if axis.size not in (0, size):
        raise InputError(f"axes: {axis.name!r} has {axis.size} coordinates for a length of {size}")
    return axis._native if axis.size == size else _native.Axis({**axis.to_dict(), "size": size})


def _all_fitted(axes: Sequence[Axis | str | None], shape: Sequence[int]) -> list[_native.Axis]:
    if isinstance(axes, str | Axis):
        axes = [axes]
    if len(axes) != len(shape):
        raise InputError(f"axes: {len(axes)} given for the shape {tuple(shape)}")
    return [_fitted(*pair) for pair in zip(axes, shape, strict=True)]


def tensor(
    array: Any,
    axes: Sequence[Axis | str | None] | None = None,
    unit: str = "",
    attrs: Mapping[str, Any] | None = None,
    *,
    lazy: bool = False,
) -> Tensor:
    """Copy an array. `axes` has a name or an `Axis` for each dimension. A tensor keeps what is left out.

    lazy: Copy nothing, and read slices of `array` as they are needed. Its values must not change.
    """
    if lazy and not isinstance(array, Tensor):
        slicer = Slicer(array if hasattr(array, "dtype") else np.asarray(array))
        fitted = _all_fitted([None] * len(slicer.shape) if axes is None else axes, slicer.shape)
        return Tensor(
            _native.lazy(
                slicer, slicer.dtype.name, slicer.chunk, fitted, text("unit", unit), plain(attrs or {})
            )
        )
    compute_waiting()
    source = borrowed(array)
    known = source.description
    fitted = known.axes if axes is None else _all_fitted(axes, known.shape)
    return Tensor(
        source.copied(fitted, text("unit", unit) or known.unit, plain({**known.attrs, **(attrs or {})}))
    )


def take_inputs(operation: _native.Operation | None, given: dict[str, Any]) -> dict[str, Any]:
    """Remove the operation's inputs from `given` and return them. Constants stay, as arguments."""

    def is_constant(name: str, value: Any) -> bool:
        if operation and name in operation.axis_inputs:
            terms = [set(axis.to_dict()) for axis in value.axes] if isinstance(value, Tensor) else []
            plain_vector = terms == [{"name", "size"}]
            return plain_vector or not isinstance(value, Operand)
        return bool(
            operation and name in operation.number_inputs and type(value) in (bool, int, float, complex, str)
        )

    for parameter in operation.parameters if operation else []:
        if given.get(parameter.name, "") is None:
            given[parameter.name] = parameter.none
    for name, (_, default) in (operation.optional_inputs if operation else {}).items():
        if name in given and (given[name] is None or isinstance(given[name], np.generic)):
            given[name] = default if given[name] is None else given[name].item()
    for name in operation.axis_inputs if operation else []:
        # Peaks and events stand for their places.
        if (maker := maker_of(given.get(name))) and maker.marks_along:
            given[name] = getattr(given[name], maker.outputs[0])
        places = given.get(name)
        if isinstance(places, Tensor) and places.unit and is_constant(name, places):
            given[name] = Axis(unit=places.unit, coords=places)
    names = [name for name in (operation.inputs if operation else []) if name in given]
    return {name: given.pop(name) for name in names if not is_constant(name, given[name])}
