#include "plugins/webgpu/backend/fft_tables.h"

#include <numbers>

#include "engine/device/device.h"
#include "engine/device/plan_cache.h"

namespace td::webgpu {
namespace {

using Complex = std::complex<double>;

struct Table : CachedPlan {
  explicit Table(Array array) : values(std::move(array)) {}
  std::int64_t bytes() const override { return values.storage()->bytes; }

  Array values;
};

Array cached(const Backend& backend, const std::string& kind, const Shape& terms, const Progress& progress,
             const std::function<Array()>& compute) {
  const auto plan = planCache().get({backend.name(), kind, terms}, [&] {
    return std::make_shared<Table>(backend.load(compute(), DType::complex64, progress));
  });
  return static_cast<const Table&>(*plan).values;
}

/// exp(−2πi·numerator(k)/denominator) for each k below `count`, and exact at each quarter turn.
Array phases(std::int64_t count, std::int64_t denominator, const Progress& progress,
             const std::function<std::int64_t(std::int64_t)>& numerator) {
  constexpr std::array<Complex, 4> quarterTurns{{{1, 0}, {0, -1}, {-1, 0}, {0, 1}}};
  const MutableArray array = allocateOnHost({count}, DType::complex128);
  auto* values = array.data<Complex>();
  for (std::int64_t index = 0; index < count; ++index) {
    if (index % (1 << 16) == 0) progress.check();
    const std::int64_t quarters = 4 * ((numerator(index) % denominator + denominator) % denominator);
    const double rest = static_cast<double>(quarters % denominator) / static_cast<double>(denominator);
    values[index] = quarterTurns.at(quarters / denominator) * std::polar(1.0, -std::numbers::pi / 2 * rest);
  }
  return array;
}

Array chirpOnHost(std::int64_t length, bool inverse, const Progress& progress) {
  return phases(length, 2 * length, progress,
                [&](std::int64_t index) { return (inverse ? -index : index) * index; });
}

}  // namespace

Array rootsOfUnity(const Backend& backend, std::int64_t length, const Progress& progress) {
  return cached(backend, "roots", {length}, progress,
                [&] { return phases(length, length, progress, std::identity()); });
}

Array twiddles(const Backend& backend, std::int64_t rows, std::int64_t columns, const Progress& progress) {
  return cached(backend, "twiddles", {rows, columns}, progress, [&] {
    const auto product = [&](std::int64_t index) { return (index / columns) * (index % columns); };
    return phases(rows * columns, rows * columns, progress, product).reshaped({rows, columns});
  });
}

Array chirp(const Backend& backend, std::int64_t length, bool inverse, const Progress& progress) {
  return cached(backend, "chirp", {length, inverse}, progress,
                [&] { return chirpOnHost(length, inverse, progress); });
}

Array chirpFilter(const Backend& backend, std::int64_t length, std::int64_t padded, bool inverse,
                  const Progress& progress) {
  return cached(backend, "chirp filter", {length, padded, inverse}, progress, [&] {
    const Backend& host = backendNamed(hostDevice);
    const Array conjugate = chirpOnHost(length, !inverse, progress);
    const MutableArray wrapped = host.allocate({padded}, DType::complex128);
    host.fill(wrapped, 0, progress);
    host.copy(conjugate, wrapped.sliced(0, 0, length), progress);
    host.copy(conjugate.sliced(0, 1, length - 1), wrapped.sliced(0, padded - 1, length - 1, -1), progress);
    const MutableArray spectrum = host.allocate({padded}, DType::complex128);
    host.fft({FftKind::forward, {0}, 1 / static_cast<double>(padded)}, wrapped, spectrum, progress);
    return Array(spectrum);
  });
}

}  // namespace td::webgpu
