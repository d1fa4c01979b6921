"""netCDF-3 in its three forms, through netCDF4. netCDF-4 is HDF5, and is read as that."""

import math
from pathlib import Path
from typing import Any

from .._errors import FileError
from .arrays import Contents, Lazy
from .cf import Variable, arrays
from .limits import library
from .remote import reader


def _least_size(file: Any) -> int:
    """Of a whole file, but for its last padding. The library gives zeros for what is cut off."""
    word = 8 if file.data_model == "NETCDF3_64BIT_DATA" else 4

    def size(value: Any) -> int:
        length = len(value) if isinstance(value, str | bytes) else int(value.nbytes)
        return word + -(-length // 4) * 4

    def attributes(owner: Any) -> int:
        return 4 + word + sum(size(name) + 4 + size(owner.getncattr(name)) for name in owner.ncattrs())

    total = 12 + 3 * word + attributes(file) + sum(size(name) + word for name in file.dimensions)
    offset = 4 if file.data_model == "NETCDF3_CLASSIC" else 8
    growing = [each for each in file.variables.values() if each.ndim and each.get_dims()[0].isunlimited()]
    for name, variable in file.variables.items():
        total += size(name) + word * (2 + variable.ndim) + 4 + offset + attributes(variable)
        grows = any(variable is each for each in growing)
        length = math.prod(variable.shape[grows:]) * int(variable.dtype.itemsize)
        # The records of a lone variable have no padding.
        padded = length if grows and len(growing) == 1 else -(-length // 4) * 4
        total += padded * (variable.shape[0] if grows else 1)
    return total - 3


@reader(".nc", ".cdf", title="netCDF-3", signatures=[b"CDF\x01", b"CDF\x02", b"CDF\x05"])
def read_netcdf(path: Path, unpack: bool = True) -> Contents:
    """unpack: Whether to apply the scale and offset, and turn fill values into NaN."""
    netcdf = library("netCDF4")
    file = netcdf.Dataset(path)
    if not file.data_model.startswith("NETCDF3"):
        raise FileError("it is netCDF-4; give it the extension .nc4")
    if _least_size(file) > path.stat().st_size:
        raise FileError("it is cut off")
    file.set_auto_maskandscale(False)
    file.set_auto_chartostring(False)
    variables = {
        name: Variable(
            Lazy(each.shape, each.dtype, each.__getitem__),
            each.dimensions,
            each.__dict__,
            # Bytes have too few values to spare one.
            netcdf.default_fillvals[each.dtype.str[1:]] if each.dtype.itemsize > 1 else None,
        )
        for name, each in file.variables.items()
    }
    return arrays(variables, unpack)
