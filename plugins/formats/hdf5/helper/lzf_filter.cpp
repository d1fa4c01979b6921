#include "plugins/formats/hdf5/helper/lzf_filter.h"

extern "C" {
#include <lzf.h>
}

#include <utility>

#include "plugins/formats/hdf5/common/library.h"

namespace td::hdf5 {
namespace {

/// The third of the filter's `settings` is the size of a chunk. A checksum under it may add to that.
std::size_t decompress(unsigned flags, std::size_t count, const unsigned* settings, std::size_t bytes,
                       std::size_t* capacity, void** buffer) {
  constexpr unsigned spare = 64;
  if ((flags & H5Z_FLAG_REVERSE) == 0 || count < 3) return 0;
  const unsigned room = settings[2] + spare;
  void* other = H5allocate_memory(room, false);
  const unsigned size = other ? lzf_decompress(*buffer, static_cast<unsigned>(bytes), other, room) : 0;
  if (size > 0) {
    std::swap(*buffer, other);
    *capacity = room;
  }
  H5free_memory(other);
  return size;
}

}  // namespace

void registerLzfFilter() {
  const H5Z_class2_t filter{H5Z_CLASS_T_VERS, 32000, 0, 1, "lzf", nullptr, nullptr, decompress};
  checked(H5Zregister(&filter));
}

}  // namespace td::hdf5
