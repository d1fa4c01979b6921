#pragma once

#include "engine/device/backend.h"

/// What the backend's library exports. It throws Error if the card cannot be used.
extern "C" __attribute__((visibility("default"))) td::Backend* tensordesk_cuda_backend(const char* name,
                                                                                       int card,
                                                                                       bool software);
