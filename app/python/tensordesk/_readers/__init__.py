"""The formats that Python's libraries read. Importing one registers it, and loads no library."""

from . import edf as edf
from . import emsa as emsa
from . import fits as fits
from . import jcamp as jcamp
from . import matlab as matlab
from . import mdf as mdf
from . import microscopes as microscopes
from . import netcdf as netcdf
from . import nifti as nifti
from . import parquet as parquet
from . import pictures as pictures
from . import sigmf_archive as sigmf_archive
from . import tdms as tdms
from . import touchstone as touchstone
from . import uff as uff
from . import zarr as zarr
