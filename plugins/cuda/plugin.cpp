#include "engine/runtime/plugin.h"
#include "plugins/cuda/cards.h"

TD_PLUGIN(registries) {
  td::cuda::addCards(registries.devices, {.name = "cuda",
                                          .description = "an NVIDIA card, on cuFFT, cuBLAS and cuSOLVER",
                                          .driver = "libcuda.so.1",
                                          .backend = "cuda_backend.so"});
}
