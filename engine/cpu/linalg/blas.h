#pragma once

#include <string>

namespace td {

/// OpenBLAS 0.3.21 gives Intel processors newer than itself its oldest kernels. This makes it choose again,
/// by their features, unless the user has chosen. No thread may be inside OpenBLAS meanwhile.
void matchBlasToProcessor();

/// The library, and the kernels that it chose for this processor.
std::string blasVersion();

/// While any of these lives, OpenBLAS stays on its caller's thread, and parallelFor shares out the work.
/// OpenBLAS's own pool would make a short call wait for seconds behind a long one. Its thread count is
/// process-wide and NumPy may share it, so the last to leave puts it back.
class SerialBlas {
 public:
  SerialBlas();
  ~SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
};

}  // namespace td
