#include <algorithm>
#include <chrono>
#include <cstdio>

#include "app/selftest/trial.h"
#include "engine/device/device.h"

namespace td::selftest {
namespace {

using Work = std::function<void()>;

struct Benchmark {
  const char* name;
  bool factorizes;
  /// Puts the operands on the device, and gives the work to time.
  std::function<Work(const Backend&)> prepare;
};

/// The best of at least three runs in a quarter of a second, after one that makes the plans.
double millisecondsOf(const Benchmark& benchmark, const Backend& backend) {
  using Clock = std::chrono::steady_clock;
  const Work work = benchmark.prepare(backend);
  const auto timed = [&] {
    const auto start = Clock::now();
    work();
    backend.finish();
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
  };
  timed();
  std::vector<double> times;
  double total = 0;
  while (times.size() < 3 || total < 250) total += times.emplace_back(timed());
  return std::ranges::min(times);
}

Array noise(const Backend& backend, const Shape& shape, DType type = DType::float32) {
  return backend.load(Trial(backendNamed(hostDevice)).input(shape, type).array, type, {});
}

Benchmark transform(const char* name, const Shape& shape, const AxisList& axes) {
  return {name, false, [=](const Backend& backend) -> Work {
            const Array input = noise(backend, shape, DType::complex64);
            const MutableArray output = backend.allocate(shape, DType::complex64);
            return [=, &backend] { backend.fft({FftKind::forward, axes}, input, output, {}); };
          }};
}

/// Of a square of float32, with two more of its shape and a vector to write to.
Benchmark onSquare(const char* name, std::int64_t side, bool factorizes,
                   void (*work)(const Backend&, const Array&, const std::vector<MutableArray>&)) {
  return {name, factorizes, [=](const Backend& backend) -> Work {
            const Array input = noise(backend, {1, side, side});
            const std::vector outputs{backend.allocate(input.shape(), input.type()),
                                      backend.allocate({1, side}, input.type()),
                                      backend.allocate(input.shape(), input.type())};
            return [=, &backend] { work(backend, input, outputs); };
          }};
}

std::vector<Benchmark> benchmarks() {
  return {
      {"upload and download, 16 MiB", false,
       [](const Backend& backend) -> Work {
         const Array input = noise(backendNamed(hostDevice), {1 << 22});
         return [=, &backend] { backend.download(backend.copyOf(input, input.type(), {}), {}); };
       }},
      onSquare(
          "multiply, 2048 x 2048", 2048, false,
          [](auto& backend, auto& a, auto& outputs) { backend.map(Binary::multiply, a, a, outputs[0], {}); }),
      onSquare(
          "sum of rows, 2048 x 2048", 2048, false,
          [](auto& backend, auto& a, auto& outputs) { backend.reduce(Reduction::sum, a, outputs[1], {}); }),
      transform("fft, 1024 lines of 1024", {1024, 1024}, {1}),
      transform("fft, one line of 1048576", {1 << 20}, {0}),
      transform("fft, 16 lines of 10007", {16, 10007}, {1}),
      transform("fft2, 1024 x 1024", {1024, 1024}, {0, 1}),
      onSquare("product, 1024 x 1024", 1024, false,
               [](auto& backend, auto& a, auto& outputs) { backend.gemm(a, a, outputs[0], {}); }),
      onSquare("eigh, 512 x 512", 512, true,
               [](auto& backend, auto& a, auto& outputs) {
                 if (backend.factorize(Factorization::eigh, a, {outputs[1], outputs[0]}, {}))
                   throw LinAlgError("eigh did not converge");
               }),
      onSquare("svd, 512 x 512", 512, true,
               [](auto& backend, auto& a, auto& outputs) {
                 backend.svd(a, outputs[0], outputs[1], outputs[2], {});
               }),
  };
}

}  // namespace

void printTimes(const Backend& backend) {
  const bool isHost = backend.isHost();
  fmt::print("  {:<30}{:>12}{:>12}\n", "single precision, in ms", backend.name(), isHost ? "" : hostDevice);
  for (const Benchmark& benchmark : benchmarks()) {
    if (benchmark.factorizes && !backend.factorizes()) continue;
    fmt::print("  {:<30}{:>12.3f}", benchmark.name, millisecondsOf(benchmark, backend));
    if (!isHost) fmt::print("{:>12.3f}", millisecondsOf(benchmark, backendNamed(hostDevice)));
    fmt::print("\n");
    std::fflush(stdout);
  }
}

}  // namespace td::selftest
