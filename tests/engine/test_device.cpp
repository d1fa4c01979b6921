#include <cmath>

#include "engine/device/plan_cache.h"
#include "engine/ops/algebra.h"
#include "engine/runtime/runtime.h"
#include "tests/support/helpers.h"

using namespace td;
using namespace td::test;

namespace {

struct SizedPlan : Plan {
  explicit SizedPlan(std::int64_t bytes) : size(bytes) {}
  std::int64_t bytes() const override { return size; }
  std::int64_t size;
};

std::shared_ptr<const Plan> planOf(PlanCache& cache, std::int64_t bytes, const std::string& device = "cpu") {
  return cache.get({device, "fft", {bytes}}, [&] { return std::make_shared<SizedPlan>(bytes); });
}

}  // namespace

class DeviceTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void initTestCase() {
    startEngine();
    reports_ = loadPlugins(QCoreApplication::applicationDirPath().toStdString() + "/plugins");
  }

  void theLeastRecentlyUsedPlanGoesFirst() {
    PlanCache cache(2, 1000);
    const auto first = planOf(cache, 1);
    const std::weak_ptr second = planOf(cache, 2);
    QCOMPARE(planOf(cache, 1), first);
    QVERIFY(planOf(cache, 1, "other") != first);
    QVERIFY(second.expired());
    QCOMPARE(planOf(cache, 1), first);
    const auto [entries, bytes, hits, misses] = cache.statistics();
    QCOMPARE(Shape({entries, bytes, hits, misses}), Shape({2, 2, 2, 3}));
  }

  void plansAreBoundedInBytesAndOutliveTheirEviction() {
    PlanCache cache(10, 100);
    const auto inUse = planOf(cache, 60);
    planOf(cache, 50);
    QCOMPARE(planOf(cache, 500)->bytes(), 500);
    QCOMPARE(cache.statistics().bytes, 50);
    QCOMPARE(inUse.use_count(), 1);
    QCOMPARE(inUse->bytes(), 60);
  }

  void aPluginAddsAnOperationAndOneOfAnotherVersionIsRefused() {
    QCOMPARE(reports_.size(), 2);
    VERIFY_CONTAINS(reports_[0].failure.c_str(), "not built for this version");
    QCOMPARE(reports_[1].failure, "");
    QCOMPARE(valuesIn(compute("scale", {tensorOf({1, 2})}, {{"factor", 3}})), Values({3, 6}));
  }

  void anUnavailableDeviceSaysWhy() {
    QCOMPARE(usableDevices(), std::vector<std::string>({"cpu", "separate"}));
    VERIFY_CONTAINS(deviceReport().c_str(), "absent: unavailable: no driver");
    VERIFY_CONTAINS(errorFrom<UnsupportedError>([] { backendNamed("absent"); }),
                    "no driver; use cpu or separate");
  }

  /// The seam refuses any array that is not on the device, so this fails for an operation that assumes the
  /// host.
  void everyOperationRunsOnAnotherDeviceAndStaysThere() {
    Values values(std::size_t{24} * 24);
    for (std::size_t index = 0; index < values.size(); ++index)
      values[index] = 2 + std::sin(static_cast<double>(index * index));
    const Tensor matrix(tensorOf(values, DType::float32).array().reshaped({24, 24}));
    const auto magnitudes = [](const Tensor& tensor) {
      return valuesIn(compute("abs", {movedTo(tensor, "cpu")}));
    };
    for (const Operation* operation : operations().all()) {
      std::vector inputs(operation->inputs.size(), matrix);
      if (operation->name == "istft") inputs[0] = compute("stft", {matrix});
      if (operation->name == "where") inputs[0] = compute("greater", {matrix}, {{"y", 2}});
      if (operation->name == "einsum") inputs.push_back(matrix);
      if (operation->name == "cholesky")
        inputs[0] = compute("matmul", {matrix, compute("transpose", {matrix})});
      if (operation->name == "gather") inputs[1] = Tensor(indexArray({3, -1}, {2}));
      if (operation->name == "lu_solve") inputs[1] = execute(operationNamed("lu_factor"), {matrix}, {})[1];
      if (operation->name == "reconstruct")
        inputs = {compute("mean", {matrix}, {{"axis", 0}}), matrix, matrix};
      if (operation->name == "evidence")
        std::ranges::copy(execute(operationNamed("svd"), {matrix}, {}), std::back_inserter(inputs));
      if (operation->name == "coords" || operation->name == "prod")
        continue;  // Double precision, which this device lacks.
      if (operation->hostOnly) {
        VERIFY_CONTAINS(errorFrom<UnsupportedError>([&] { execute(*operation, inputs, {}, "separate"); }),
                        R"(cannot run it; use device="cpu")");
        continue;
      }
      const Arguments arguments = inputs.empty() ? Arguments{{"dtype", "float32"}} : Arguments();
      const std::vector<Tensor> expected = execute(*operation, inputs, arguments);
      const std::vector<Tensor> results = execute(*operation, inputs, arguments, "separate");
      for (std::size_t index = 0; index < results.size(); ++index) {
        QCOMPARE(results[index].description().device, "separate");
        const auto close = [](double one, double other) {
          return one == other || std::abs(one - other) <= 1e-6 * other;
        };
        QVERIFY2(std::ranges::equal(magnitudes(results[index]), magnitudes(expected[index]), close),
                 operation->name.c_str());
      }
    }
  }

  void nothingMovesOrLosesPrecisionSilently() {
    const Tensor here = tensorOf({1, 2}, DType::float32);
    const Tensor there = movedTo(here, "separate");
    QCOMPARE(compute("fft", {there}).description().device, "separate");
    VERIFY_CONTAINS(errorFrom<InputError>([&] { compute("matmul", {here, there}); }),
                    "on cpu and on separate");
    QCOMPARE(valuesIn(execute(operationNamed("matmul"), {here, there}, {}, "cpu")[0]), Values({5}));
    VERIFY_CONTAINS(
        errorFrom<UnsupportedError>([] { execute(operationNamed("fft"), {tensorOf({1})}, {}, "separate"); }),
        R"(separate has no complex128; use device="cpu")");
  }

  void theSeamChecksShapes() {
    const auto transform = [] {
      backendNamed("cpu").fft({FftKind::realToComplex, {0}}, arrayOf({1, 2, 3, 4}),
                              allocateOnHost({4}, DType::complex128), {});
    };
    VERIFY_CONTAINS(errorFrom<Error>(transform), "expected 3 complex128");
  }

 private:
  std::vector<PluginReport> reports_;
};

QTEST_GUILESS_MAIN(DeviceTest)
#include "test_device.moc"
