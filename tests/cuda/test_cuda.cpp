// What the conformance suite cannot provoke: failures, full memory, threads and a second card.
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <latch>
#include <thread>
#include <utility>

#include "engine/device/plan_cache.h"
#include "engine/jobs/job_queue.h"
#include "engine/operation/execution.h"
#include "engine/runtime/runtime.h"
#include "engine/workspace/workspace.h"
#include "tests/cuda/faults.h"
#include "tests/support/helpers.h"

using namespace td;
using namespace td::test;
using stand_in::faults;
using stand_in::usage;

namespace {

constexpr const char* card = "stand-in";

std::vector<Tensor> onCard(const std::string& operation, const std::vector<Tensor>& inputs,
                           const Arguments& arguments = {}) {
  return execute(operationNamed(operation), inputs, arguments, card);
}

Tensor noise(const Shape& shape) {
  return compute("random", {}, {{"shape", Value::listOf(shape)}, {"seed", 1}});
}

/// Symmetric and positive definite.
Tensor matrices(std::int64_t batch, std::int64_t side) {
  const Tensor wide = noise({batch, side, 2 * side});
  return compute("matmul", {wide, Tensor(wide.array().transposed())});
}

double distance(const Tensor& result, const Tensor& expected) {
  return valuesIn(
      compute("max", {compute("abs", {compute("subtract", {movedTo(result, hostDevice), expected})})}))[0];
}

}  // namespace

class CudaTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void initTestCase() {
    qputenv("CUDA_VISIBLE_DEVICES", "0,1,2,3,4");
    startEngine();
  }

  void cleanup() {
    faults() = {};
    QCOMPARE(usage().bytesInUse, 0);
  }

  void theBackendLoadsOnlyForACardThatIsThere() {
    const auto reasonFor = [](const char* name, const char* status) {
      qputenv("STAND_IN_DRIVER_STATUS", status);
      return devices().find(name)->whyUnavailable();
    };
    QCOMPARE(reasonFor("stand-in:4", "100"), "no NVIDIA card");
    QCOMPARE(reasonFor("stand-in:3", "803"), "the NVIDIA driver did not start, with error 803");
    QCOMPARE(reasonFor("stand-in:2", "0"), "the driver shows 2 cards");
    const std::string path = QCoreApplication::applicationDirPath().toStdString() + "/stand_in_backend.so";
    QVERIFY(!dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD));
    VERIFY_CONTAINS(summaryText(summaryOf(*devices().find(card))).c_str(),
                    "model: A stand-in, not a GPU (software, on the processor)\n  memory: 2");

    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD);
    QVERIFY(library);
    const auto open =
        reinterpret_cast<Backend* (*)(const char*, int, bool)>(dlsym(library, "tensordesk_cuda_backend"));
    faults().computeCapability = 61;
    VERIFY_CONTAINS(errorFrom<UnsupportedError>([&] { open("old", 0, true); }),
                    "has compute capability 6.1, and");
    faults() = {.runsKernels = false};
    VERIFY_CONTAINS(errorFrom<Error>([&] { open("new", 0, true); }), "failed to start a kernel");
  }

  void everyFailingCallIsAnErrorThatLeavesTheCardUsable() {
    for (const Tensor& input : {matrices(1, 3), matrices(2, 3)}) {
      for (const char* name :
           {"irfft2", "matmul", "cholesky", "solve", "qr", "eigh", "eig", "svd", "svdvals"}) {
        const std::vector inputs(operationNamed(name).inputs.size(), input);
        const Tensor expected = compute(name, inputs);
        for (std::int64_t calls = 0;; ++calls) {
          planCache().clear();
          faults().callsLeft = calls;
          std::optional<Tensor> result;
          const QString error =
              errorFrom<Error>([&] { result = movedTo(onCard(name, inputs)[0], hostDevice); });
          const bool injected = std::exchange(faults().callsLeft, -1) < 0;
          QVERIFY2(injected != result.has_value(),
                   qPrintable(QString("%1, call %2: %3").arg(name).arg(calls).arg(error)));
          QCOMPARE(usage().bytesInUse, 0);
          if (!result) continue;
          QVERIFY(calls > 10 && distance(*result, expected) < 1e-12);
          break;
        }
      }
    }
  }

  void fullMemoryIsAnOrdinaryError() {
    const Tensor input = noise({1000});
    faults().memory = 20'000;
    VERIFY_CONTAINS(errorFrom<InputError>([&] { onCard("fft", {input}); }),
                    "too little memory to allocate 7.8 KiB");
    QVERIFY(distance(onCard("negative", {input})[0], compute("negative", {input})) == 0);
  }

  void resultsOnACardCountAgainstItsOwnMemory() {
    constexpr std::int64_t bytesEach = 1 << 20;
    faults().memory = 8 * bytesEach;
    QCOMPARE(backendNamed("stand-in:1").hardware().memory, 8 * bytesEach);  // It is opened here.
    for (const std::int64_t hostCache : {bytesEach, 100 * bytesEach}) {
      Workspace workspace(hostCache);
      StepId last = workspace.add({.name = {}, .data = noise({bytesEach / 8})});
      for (int count = 0; count < 12; ++count) {
        last = workspace.add({.name = {},
                              .operation = &operationNamed("negative"),
                              .inputs = {{last}},
                              .device = "stand-in:1"});
        workspace.results().wait(last);
        computeJobs().waitUntilIdle();
      }
      QCOMPARE(usage().bytesInUse, 4 * bytesEach);
    }
  }

  void aMatrixThatDoesNotConvergeIsNamedOrTriedAgain() {
    for (const Tensor& input : {matrices(3, 4), matrices(3, 33)}) {
      for (const char* name : {"eigh", "eig"}) {
        faults() = {.easyMatrices = 1, .stubbornMatrices = 2};
        VERIFY_CONTAINS(errorFrom<LinAlgError>([&] { onCard(name, {input}); }), "batch entry 1");
      }
      faults() = {.easyMatrices = 2, .stubbornMatrices = 2};
      VERIFY_CONTAINS(errorFrom<LinAlgError>([&] { onCard("svd", {input}); }), "no convergence for matrix 2");
    }
    for (const Shape& shape : {Shape{3, 5, 2}, Shape{3, 2, 35}}) {
      for (const bool full : {false, true}) {
        const Tensor input = noise(shape);
        const std::vector<Tensor> expected = onCard("svd", {input}, {{"full_matrices", full}});
        faults() = {.easyMatrices = 1, .stubbornMatrices = 1};
        const std::vector<Tensor> retried = onCard("svd", {input}, {{"full_matrices", full}});
        for (std::size_t index = 0; index < 3; ++index)
          QVERIFY(distance(retried[index], movedTo(expected[index], hostDevice)) < 1e-12);
      }
    }
  }

  void largeBatchesAndMatricesTakeTheirOwnRoutes() {
    const Tensor many = matrices(33'000, 2);
    for (const char* name : {"cholesky", "lu_factor", "qr", "eigvalsh", "svdvals"})
      QVERIFY2(distance(onCard(name, {many})[0], compute(name, {many})) < 1e-11, name);
    for (const Tensor& a : {many, matrices(2, 513)}) {
      const Tensor b = noise({a.shape()[1]});
      QVERIFY(distance(onCard("solve_triangular", {a, b})[0], compute("solve_triangular", {a, b})) < 1e-8);
    }
  }

  void transfersGoInSlabs() {
    const Array wide = noise({2, 600'001}).array();
    for (const Array& array : {wide, wide.transposed().flipped(0)})
      QCOMPARE(valuesIn(movedTo(Tensor(array), card)), valuesOf(array));
    const std::int64_t before = usage().bytesSent;
    movedTo(Tensor(arrayOf({1, 2}).broadcastTo({1000, 2})), card);
    QCOMPARE(usage().bytesSent - before, 16);
  }

  void chainsStayOnTheCard() {
    const Tensor signal = movedTo(noise({50'000}), card);
    const Tensor cube = movedTo(noise({20, 21, 22}), card);
    const stand_in::Usage before = usage();
    onCard("welch", {signal}, {{"nperseg", 64}});
    onCard("spectrogram", {signal}, {{"nperseg", 64}});
    // Only windows, and the numbers that decide what to do next.
    QVERIFY(usage().bytesSent - before.bytesSent < 4000);
    QVERIFY(usage().bytesReceived - before.bytesReceived < 1000);

    // The loadings cross for each of the nine updates, and for the results. The cube, 73 times their size,
    // stays.
    constexpr std::int64_t loadingBytes = sizeof(double) * 2 * (20 + 21 + 22);
    const stand_in::Usage unfitted = usage();
    onCard("cp", {cube},
           {{"rank", 2}, {"non_negative", true}, {"max_iter", 3}, {"tol", 0}, {"init", "random"}});
    QCOMPARE_LT(usage().bytesSent - unfitted.bytesSent, 12 * loadingBytes);
    QCOMPARE_LT(usage().bytesReceived - unfitted.bytesReceived, 4 * loadingBytes);
  }

  /// No thread calls finish(), so the stand-ins abort unless the backend orders the streams by itself.
  void anyThreadMayUseOrDropWhatAnotherQueued() {
    const Backend& backend = backendNamed(card);
    std::optional<MutableArray> shared = backend.allocate({64}, DType::complex128);
    std::optional<MutableArray> spare = backend.allocate({64}, DType::complex128);
    for (const MutableArray& array : {*shared, *spare}) backend.fill(array, 1, {});
    std::vector spectra(4, allocateOnHost({}, DType::complex128));
    std::latch together(std::ssize(spectra));
    {
      std::vector<std::jthread> threads;
      threads.reserve(spectra.size());
      for (auto& spectrum : spectra) {
        threads.emplace_back([&] {
          spectrum = backend.copyOf(*spare, spare->type(), {});
          together.arrive_and_wait();
          backend.fft({FftKind::forward, {0}}, *shared, spectrum, {});
        });
      }
    }
    std::jthread([&] { spare.reset(); }).join();
    backend.fill(*shared, 0, {});
    planCache().clear();
    for (const auto& spectrum : spectra)
      QCOMPARE(valuesOf(onHost(spectrum.sliced(0, 0, 2).parts())), Values({64, 0, 0, 0}));

    const std::int64_t streams = usage().streams;
    for (int job = 0; job < 5; ++job) std::jthread([] { onCard("fft", {noise({4})}); }).join();
    QCOMPARE(usage().streams, streams);
  }

  void aSecondCardMakesNoContextOnTheFirst() {
    usage().hasContext = {};
    std::jthread([] { execute(operationNamed("fft"), {noise({4})}, {}, "stand-in:1"); }).join();
    QCOMPARE(usage().hasContext, (std::array{false, true}));
  }

  void cachedPlansGiveWayOnAFullCard() {
    planCache().clear();
    faults().mostPlans = 2;
    for (const std::int64_t length : {4, 5, 6, 7, 8}) {
      const Tensor input = noise({length});
      QVERIFY(distance(onCard("fft", {input})[0], compute("fft", {input})) < 1e-14);
    }
  }

  void eachCardHasItsOwnMemoryAndPlans() {
    planCache().clear();
    const Tensor input = noise({12});
    const Tensor first = execute(operationNamed("rfft"), {input}, {}, "stand-in:0")[0];
    const Tensor second = compute("rfft", {movedTo(movedTo(input, card), "stand-in:1")});
    QCOMPARE(std::pair(first.description().device, second.description().device),
             (std::pair<std::string, std::string>(card, "stand-in:1")));
    onCard("rfft", {input});
    QCOMPARE(Shape({planCache().statistics().entries, planCache().statistics().hits}), Shape({2, 1}));
    QVERIFY(distance(second, compute("rfft", {input})) < 1e-14);
    VERIFY_CONTAINS(errorFrom<InputError>([&] { compute("add", {first, second}); }),
                    "on stand-in and on stand-in:1");
    int current = -1;
    cudaGetDevice(&current);
    QCOMPARE(current, 0);
  }
};

QTEST_GUILESS_MAIN(CudaTest)
#include "test_cuda.moc"
