#pragma once

#include "engine/operation/operation.h"

namespace td {

/// What a call would do.
struct Inference {
  std::vector<Description> outputs;
  Arguments arguments;         ///< All of them, with what each automatic one came to.
  std::optional<double> cost;  ///< Floating-point operations, where the operation states them.
  bool blocksInLibrary;        ///< The work includes a library call that cannot be stopped.
  std::function<double(double frequency)> gain;  ///< Of a filter.
};

/// Checks the arguments, that the device can do the work, and the memory that the results need. An empty
/// `device` means where the inputs are.
Inference infer(const Operation& operation, const std::vector<Description>& inputs,
                const Arguments& arguments, const std::string& device = {});

/// Computes on the calling thread and the shared pool. No result refers to borrowed memory, and the device
/// has finished them all. A lazy result has its work still to come.
std::vector<Tensor> execute(const Operation& operation, const std::vector<Tensor>& inputs,
                            const Arguments& arguments, const std::string& device = {},
                            const Progress& progress = {}, Snapshots* snapshots = nullptr,
                            const Earlier* earlier = nullptr);
/// For a pointwise operation on the host: its result as if the inputs were lazy.
Tensor executeLazily(const Operation& operation, const std::vector<Tensor>& inputs,
                     const Arguments& arguments);
/// The last part of `execute`, for an operation that builds on another's plan.
std::vector<Tensor> carriedOut(const Plan& plan, const Call& call);

/// Shorthand for an operation with one output.
Tensor compute(const std::string& operation, const std::vector<Tensor>& inputs,
               const Arguments& arguments = {});

Tensor movedTo(const Tensor& tensor, const std::string& device, const Progress& progress = {});

}  // namespace td
