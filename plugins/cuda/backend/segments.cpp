// One kernel before cuFFT and one after it, where the composed form passes over the segments six times.
#include "plugins/cuda/backend/cuda_backend.h"

namespace td::cuda {

void CudaBackend::transformSegments(const Array& segments, const SegmentRecipe& recipe,
                                    const MutableArray& output, const Progress& progress) const {
  const Work work(card_, progress);
  const DType type = segments.type();
  const std::int64_t length = segments.extent(-1);
  const Array used = segments.sliced(-2, 0, output.extent(-2) * recipe.pool);
  const MutableArray tapered = allocate(withExtent(used.shape(), -1, recipe.transformLength), type);
  work.run(Taper{{type},
                 walkOver(tapered.selected(-1, 0), used.selected(-1, 0)),
                 work.write(tapered),
                 work.read(used),
                 work.read(recipe.taper),
                 length,
                 used.stride(-1),
                 recipe.transformLength,
                 recipe.trend != Trend::none,
                 recipe.trend == Trend::linear && length > 1,
                 teamSizeFor(length)},
           used.size() / length);

  const FftRequest request{isComplex(type) ? FftKind::forward : FftKind::realToComplex, {used.rank() - 1}};
  if (isComplex(output.type())) return fft(request, tapered, output, progress);
  const std::int64_t bins = output.extent(-1);
  const MutableArray spectra =
      isComplex(type) ? tapered : allocate(withExtent(used.shape(), -1, bins), complexType(type));
  fft(request, tapered, spectra, progress);
  const Array firsts = spectra.sliced(-2, 0, output.extent(-2), recipe.pool).selected(-1, 0);
  work.run(SumPowers{{output.type()},
                     walkOver(firsts, output.selected(-1, 0)),
                     work.write(output),
                     work.read(spectra),
                     bins,
                     recipe.pool,
                     (recipe.transformLength - 1) / 2,
                     recipe.twinFactor},
           output.size());
}

}  // namespace td::cuda
