// A plugin as a third party would write it: one operation and three devices.
#include "engine/cpu/cpu_backend.h"
#include "engine/operation/declaration.h"
#include "engine/runtime/plugin.h"

namespace {

/// The CPU's kernels behind memory that counts as another device's, in single precision only.
class SeparateBackend : public td::CpuBackend {
 public:
  using CpuBackend::CpuBackend;
  bool supports(td::DType type) const override { return td::realType(type) != td::DType::float64; }

 private:
  td::MutableArray runAllocate(const td::Shape& shape, td::DType type) const override {
    const td::MutableArray array = td::allocateOnHost(shape, type);
    td::Storage storage = *array.storage();
    storage.device = name();
    return {std::make_shared<td::Storage>(storage), type, array.layout()};
  }
};

/// As little as a device may offer: few types, no factorizations, and no promise of the order of a sum.
class NarrowBackend : public SeparateBackend {
 public:
  NarrowBackend() : SeparateBackend("narrow") {}
  bool supports(td::DType type) const override {
    return SeparateBackend::supports(type) && type == td::kernelType(type);
  }
  bool factorizes() const override { return false; }
  bool multipliesExactly() const override { return false; }
  td::Hardware hardware() const override { return {"Mock 1", 1 << 30, true}; }

 private:
  using Output = const td::MutableArray&;
  using Input = const td::Array&;

  [[noreturn]] static void refuse() { throw td::UnsupportedError("narrow was asked to factorize"); }
  std::optional<std::int64_t> runFactorize(td::Factorization, Input, const std::vector<td::MutableArray>&,
                                           const td::Progress&) const override {
    refuse();
  }
  void runSolveTriangular(Input, bool, bool, Output, const td::Progress&) const override { refuse(); }
  void runSvd(Input, Output, Output, Output, const td::Progress&) const override { refuse(); }
};

struct Scale : td::Recipe {
  double factor = 2;

  void declare(td::Declaration& d) override {
    d.about("scale", "Scale", "Compute", "result", "Multiplies by a factor.");
    d.parameter(factor, "factor", "Factor", "What to multiply by.");
  }

  td::Plan plan(const td::Request& request) override {
    return {request.inputs, [this](const td::Call& call) {
              td::MutableArray output = call.allocateOutput();
              const td::Array input = call.backend.load(call.arrays[0], output.type(), call.progress);
              call.backend.map(td::Binary::multiply, input, factor, output, call.progress);
              return output;
            }};
  }
};

}  // namespace

TD_PLUGIN(registries) {
  registries.devices.add(std::make_unique<td::Device>(
      "separate", "for tests", [] { return std::make_unique<SeparateBackend>("separate"); }));
  registries.devices.add(
      std::make_unique<td::Device>("narrow", "for tests", [] { return std::make_unique<NarrowBackend>(); }));
  registries.devices.add(std::make_unique<td::Device>(
      "absent", "for tests",
      []() -> std::unique_ptr<td::Backend> { throw td::UnsupportedError("no driver"); }));
  registries.operations.add(td::operationOf<Scale>());
}
