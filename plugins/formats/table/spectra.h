#pragma once

// The layouts in which spectrometers and other instruments export several scans.

#include "engine/tensor/tensor.h"
#include "plugins/formats/table/columns.h"
#include "plugins/formats/table/settings.h"

namespace td::table {

/// Where each series has its own copy of the first column, keeps one. Series that share a name take their
/// titles, or the numbers that these end in. Returns what such titles have in common before the number.
std::string mergeRepeatedAxes(Columns& columns, const Progress& progress);

/// As emission × excitation in nanometres, if `table` is such a matrix. `titles` is from mergeRepeatedAxes.
Tensor asFluorescence(const Tensor& table, const std::string& titles, const Settings& settings,
                      const Progress& progress);

}  // namespace td::table
