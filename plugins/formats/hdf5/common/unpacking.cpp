#include "plugins/formats/hdf5/common/unpacking.h"

#include <algorithm>

#include "engine/tensor/host_copy.h"
#include "engine/tensor/source.h"
#include "engine/tensor/strided_loop.h"

namespace td::hdf5 {
namespace {

template <class Real>
void unpackRun(const Unpacking& unpacking, const Run& run) {
  for (std::int64_t index = 0; index < run.count; ++index) {
    Real& value = *run.start<Real>(0, index);
    value = unpacking.isMissing(value)
                ? std::numeric_limits<Real>::quiet_NaN()
                : static_cast<Real>((value + unpacking.shift) * unpacking.scale + unpacking.offset);
  }
}

class UnpackedSource : public Source {
 public:
  UnpackedSource(Array stored, Unpacking unpacking)
      : Source(unpackedType(stored.type()), stored.size()),
        stored_(std::move(stored)),
        unpacking_(std::move(unpacking)) {}

  void read(const Layout& region, const MutableArray& destination, const Progress& progress) const override {
    const bool direct = destination.type() == type();
    const MutableArray values = direct ? destination : allocateOnHost(region.shape, type());
    copyOnHost({stored_.storage(), stored_.type(), region}, values, progress);
    const auto kernel = type() == DType::float32 ? unpackRun<float> : unpackRun<double>;
    forEachRun(values, {}, {}, progress.quiet(), [&](const Run& run) { kernel(unpacking_, run); });
    if (!direct) copyOnHost(values, destination, progress.quiet());
  }

 private:
  Array stored_;
  Unpacking unpacking_;
};

}  // namespace

bool Unpacking::isMissing(double stored) const {
  return stored < lowest || stored > highest || std::ranges::count(missing, stored) > 0;
}

Array unpacked(const Array& stored, const Unpacking& unpacking) {
  return lazyArray(std::make_shared<UnpackedSource>(stored, unpacking), stored.shape());
}

}  // namespace td::hdf5
