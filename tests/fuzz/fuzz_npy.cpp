#include "plugins/formats/npy/npy.h"
#include "plugins/formats/shared/entries.h"
#include "tests/fuzz/harness.h"

namespace td::fuzz {

std::vector<std::string> seeds() {
  const auto npy = [](const std::string& header) {
    return std::string(npyMagic) + std::string{'\1', '\0', static_cast<char>(header.size()), '\0'} + header +
           std::string(96, '\1');
  };
  Description described = Description::plain({2}, DType::float64);
  described.axes[0] = Axis::withCoordinates("time", {1, 3}, Unit("s"));
  described.axes[0].origin = std::make_shared<Axis>(Axis::withLabels("side", {"l", "r"}));
  return {npy("{'descr': '>c8', 'fortran_order': True, 'shape': (2L, 3), }"),
          npy("{'descr': [('a', '<f4', (2,)), ('', '|V4'), (('t', 'b'), [('c', '|b1'), ('d', '<U1')])], "
              "'fortran_order': False, 'shape': (2,)}"),
          descriptionText(described)};
}

/// An NPY file, or else the description that an NPZ, HDF5, MAT, TIFF or SigMF file may carry.
void run(std::string_view input) {
  if (!input.starts_with('{')) return readAll(written("input.npy", input));
  FileEntry entry{"", Tensor(arrayOf({1, 2}))};
  restoreDescription(entry, input);
  for (const Axis& axis : entry.tensor.description().axes) summaryText(axis);
}

}  // namespace td::fuzz
