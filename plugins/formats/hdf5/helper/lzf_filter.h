#pragma once

namespace td::hdf5 {

/// Lets the library read what h5py compresses with LZF. h5py has that filter built in, so few install its
/// plugin.
void registerLzfFilter();

}  // namespace td::hdf5
