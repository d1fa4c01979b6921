#include "engine/operation/names.h"

namespace td {
namespace {

struct Displaced {
  std::mutex mutex;
  std::map<std::string, const Operation*> operations;
};

}  // namespace

bool isReservedName(const std::string& name) {
  constexpr std::string_view names =
      " "
      "welch spectrum spectrogram fft ifft rfft irfft fftshift ifftshift csd coherence transfer_function "
      "stft istft fft2 ifft2 rfft2 irfft2 fftn ifftn rfftn irfftn fftfreq rfftfreq butterworth envelope "
      "hilbert detrend taper unwrap resample interp convolve correlate find_peaks svd svdvals pca eigh "
      "eigvalsh eig eigvals qr cholesky lu lu_factor full_piv_lu cp cp_sweep tucker tensor_train "
      "reconstruct evidence solve lstsq solve_triangular lu_solve full_piv_lu_solve inv pinv norm cond "
      "matrix_rank trace det slogdet matmul einsum tensordot dot_general mode_product outer kron khatri_rao "
      "sum prod mean std rms max argmax min argmin cumsum db sel slice getitem with_unit coords calibrate "
      "add subtract multiply divide power maximum minimum negative sign clip equal not_equal less "
      "less_equal greater greater_equal where isfinite abs angle conj real imag sqrt rsqrt exp expm1 log "
      "log1p log10 sin cos tanh transpose reshape squeeze broadcast_to flip diagonal unfold fold "
      "dynamic_slice concatenate stack pad diag_embed tril triu gather scatter dynamic_update_slice astype "
      "zeros ones full eye linspace random tone chirp ";
  return names.find(" " + name + " ") != std::string::npos;
}

void addExternalOperation(Operation operation) {
  const Operation* known = operations().find(operation.name);
  const bool redefined = known && !known->definition.empty() && !operation.definition.empty();
  if (known && !redefined && (known->isExternal || isReservedName(known->name)))
    throw InputError("Tensordesk has an operation \"{}\" already; give yours another name", operation.name);
  auto& displaced = immortal<Displaced>();
  const std::scoped_lock lock(displaced.mutex);
  if (known && !known->isExternal) displaced.operations[known->name] = known;
  operations().replace(std::move(operation));
}

const Operation* builtInOperation(const std::string& name) {
  auto& displaced = immortal<Displaced>();
  const std::scoped_lock lock(displaced.mutex);
  if (displaced.operations.contains(name)) return displaced.operations.at(name);
  const Operation* found = operations().find(name);
  return found && !found->isExternal ? found : nullptr;
}

}  // namespace td
