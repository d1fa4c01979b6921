#include "engine/ops/filters/responses.h"

#include "engine/device/device.h"
#include "engine/operation/shift.h"
#include "engine/ops/common/padding.h"

namespace td {

Sliding withResponse(std::int64_t reach, const Response& response, const Progress& progress) {
  const std::int64_t length = quickLength(2 * std::max<std::int64_t>(reach, 256));
  const MutableArray bins = allocateOnHost({length / 2 + 1}, DType::complex128);
  for (std::int64_t bin = 0; bin <= length / 2; ++bin)
    bins.data<std::complex<double>>()[bin] =
        std::conj(response(static_cast<double>(bin) / static_cast<double>(length)));
  const Backend& host = backendNamed(hostDevice);
  const Array wrapped =
      linesOfTransform(host, bins, length, DType::float64, 1 / static_cast<double>(length), progress);
  return {shifted(host, wrapped, DType::float64, {0}, false, progress), length / 2, Edge::predicted, 1,
          AtGaps::bridged};
}

}  // namespace td
