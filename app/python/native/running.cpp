// Running an operation for a Python caller.
#include <future>

#include "app/python/native/visits.h"
#include "engine/jobs/job_queue.h"

namespace td {
namespace {

/// A large factorization is one library call, which makes no checks.
bool maySitInLibrary(const Operation& operation, const std::vector<Tensor>& inputs,
                     const Arguments& arguments, const std::string& device) {
  constexpr std::int64_t manyElements = 1 << 20;
  if (inputs.empty() || inputs[0].array().size() < manyElements || !isMainThread()) return false;
  std::vector<Description> descriptions(inputs.size());
  std::ranges::transform(inputs, descriptions.begin(), &Tensor::description);
  const py::gil_scoped_release released;
  return infer(operation, descriptions, arguments, device).blocksInLibrary;
}

/// On another thread, which Ctrl+C abandons. `owners` keeps borrowed inputs alive for as long as that runs.
Outcome runAsJob(const Operation& operation, const std::vector<Tensor>& inputs, const Arguments& arguments,
                 const std::string& device, const std::shared_ptr<PyObject>& owners) {
  const auto promise = std::make_shared<std::promise<std::vector<Tensor>>>();
  auto results = promise->get_future();
  const auto job = std::make_shared<Job>(
      operation.title,
      [&operation, inputs, arguments, device, owners, promise](Job& self) {
        promise->set_value(execute(operation, inputs, arguments, device, self.progress()));
      },
      [promise](const std::exception_ptr& error) {
        if (error) promise->set_exception(error);
      });
  displayJobs().submit(job);  // Someone is waiting for it, so it must not queue behind steps.
  try {
    while (results.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) checkSignals();
  } catch (const py::error_already_set&) {
    job->discard();
    throw;
  }
  return {results.get(), job->warnings()};
}

}  // namespace

Outcome runOperation(const Operation& operation, const py::object& given, const Arguments& arguments,
                     const std::string& device) {
  std::vector<Tensor> inputs;
  for (const py::handle each : given) {
    if (PyTuple_Check(each.ptr())) {
      const auto [array, type] = each.cast<std::pair<py::buffer, std::string>>();
      inputs.push_back(borrowedTensor(array, type));
    } else {
      inputs.push_back(each.cast<const Tensor&>());
    }
  }
  const auto owners =
      maySitInLibrary(operation, inputs, arguments, device) ? sharedReference(given) : nullptr;
  const py::gil_scoped_release released;
  if (owners) return runAsJob(operation, inputs, arguments, device, owners);
  return interruptibly([&](const Progress& progress) -> Outcome {
    std::vector<Tensor> results = execute(operation, inputs, arguments, device, progress);
    return {std::move(results), progress.warnings()};
  });
}

}  // namespace td
