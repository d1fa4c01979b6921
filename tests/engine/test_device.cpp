#include <cmath>
#include <set>

#include "engine/device/plan_cache.h"
#include "engine/operation/execution.h"
#include "engine/ops/common/algebra.h"
#include "engine/runtime/runtime.h"
#include "tests/support/helpers.h"

using namespace td;
using namespace td::test;

namespace {

struct SizedPlan : CachedPlan {
  explicit SizedPlan(std::int64_t bytes) : size(bytes) {}
  std::int64_t bytes() const override { return size; }
  std::int64_t size;
};

std::shared_ptr<const CachedPlan> planOf(PlanCache& cache, std::int64_t bytes,
                                         const std::string& device = "cpu") {
  return cache.get({device, "fft", {bytes}}, [&] { return std::make_shared<SizedPlan>(bytes); });
}

/// What the operation can take with its default parameters, made from a matrix of `type`.
std::vector<Tensor> inputsFor(const Operation& operation, DType type) {
  Values values(std::size_t{24} * 24);
  for (std::size_t index = 0; index < values.size(); ++index)
    values[index] = 2 + std::sin(static_cast<double>(index * index));
  const Tensor matrix =
      compute("astype", {Tensor(arrayOf(values).reshaped({24, 24}))}, {{"dtype", std::string(nameOf(type))}});
  const std::string& name = operation.name;
  std::vector inputs(operation.inputs.size(), matrix);
  if (name == "istft") inputs[0] = compute("stft", {matrix});
  if (name == "where") inputs[0] = compute("greater", {matrix}, {{"y", 2}});
  if (name == "confidence") inputs[0] = compute("welch", {matrix}, {{"nperseg", 8}});
  if (name == "epochs") inputs[1] = Tensor(indexArray({5, 9}, {2}));
  if (name == "weight") inputs[0] = compute("spectrum", {compute("calibrate", {matrix}, {{"fs", 8000}})});
  if (name == "einsum") inputs.push_back(matrix);
  if (name == "cholesky" || name == "eigh" || name == "eigvalsh")
    inputs[0] = compute("matmul", {matrix, compute("transpose", {matrix})});
  if (name == "gather" || name == "scatter") inputs[1] = Tensor(indexArray({3, -1, 3}, {3}));
  if (name == "scatter") inputs[2] = Tensor(matrix.array().sliced(0, 0, 3));
  if (name == "lu_solve") inputs[1] = execute(operationNamed("lu_factor"), {matrix}, {})[1];
  if (name == "reconstruct") inputs = {compute("mean", {matrix}, {{"axis", 0}}), matrix, matrix};
  if (name == "mask") inputs[1] = compute("greater", {matrix}, {{"y", 9}});
  if (name == "mask_scatter") {
    const auto side = [](const char* title, double first) {
      return Axis{.name = title, .size = 24, .base = first};
    };
    inputs[0] = {matrix.array(), {.type = type, .axes = {side("excitation", 250), side("emission", 400)}}};
  }
  if (name == "project" || name == "diagnose")
    inputs = {compute("mean", {matrix}, {{"axis", 0}}), matrix, matrix, matrix};
  if (name == "evidence")
    std::ranges::copy(execute(operationNamed("svd"), {matrix}, {}), std::back_inserter(inputs));
  return inputs;
}

/// Those without which it would not run on every device.
Arguments argumentsFor(const Operation& operation) {
  if (operation.inputs.empty() || operation.name == "astype") return {{"dtype", "float32"}};
  if (operation.name == "filter") return {{"high", 0.2}, {"kind", "fir"}, {"order", 6}};
  if (operation.name == "tune") return {{"frequency", 0.2}, {"bandwidth", 0.2}};
  return {};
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

  void theDeviceListSaysWhatEachIsOrWhyItIsUnavailable() {
    const std::vector<std::string> usable = usableDevices();
    QCOMPARE(usable[0], "cpu");
    QCOMPARE(std::vector(usable.end() - 2, usable.end()), std::vector<std::string>({"separate", "narrow"}));
    VERIFY_CONTAINS(deviceReport().c_str(),
                    "narrow: for tests\n  model: Mock 1 (software, on the processor)\n  memory: 1.0 GiB\n"
                    "  types: bool int32 int64 float32 complex64\n  no factorizations or solves\n"
                    "absent: unavailable: no driver\n");
    VERIFY_CONTAINS(errorFrom<UnsupportedError>([] { backendNamed("absent"); }), "no driver; use cpu");
  }

  /// The seam refuses any array that is not on the device, so this fails for an operation that assumes the
  /// host.
  void everyOperationRunsOnAnotherDeviceAndStaysThere() {
    const auto magnitudes = [](const Tensor& tensor) {
      return valuesIn(compute("abs", {movedTo(tensor, "cpu")}));
    };
    for (const Operation* operation : operations().all()) {
      const std::vector<Tensor> inputs = inputsFor(*operation, DType::float32);
      if (operation->name == "coords" || operation->name == "prod")
        continue;  // Double precision, which this device lacks.
      // The host fits these in double precision; see below.
      if (operation->kin == "cp" || std::set<std::string>{"nmf", "ica", "dmd"}.contains(operation->name))
        continue;
      if (operation->hostOnly) {
        VERIFY_CONTAINS(errorFrom<UnsupportedError>([&] { execute(*operation, inputs, {}, "separate"); }),
                        R"(cannot run it; use device="cpu")");
        continue;
      }
      const Arguments arguments = argumentsFor(*operation);
      const std::vector<Tensor> expected = execute(*operation, inputs, arguments);
      const std::vector<Tensor> results = execute(*operation, inputs, arguments, "separate");
      for (std::size_t index = 0; index < results.size(); ++index) {
        QCOMPARE(results[index].description().device, "separate");
        // The host takes a filter's sums in double precision, so theirs round as their largest term does.
        // So do those of a cepstrum, which are an inverse transform.
        const Values wanted = magnitudes(expected[index]);
        const double floor = (operation->streams && !operation->pointwise) || operation->name == "cepstrum"
                                 ? std::ranges::max(wanted)
                                 : 0;
        const auto close = [&](double one, double other) {
          return one == other || std::abs(one - other) <= 1e-6 * std::max(other, floor);
        };
        QVERIFY2(std::ranges::equal(magnitudes(results[index]), wanted, close), operation->name.c_str());
      }
    }
  }

  /// The form greys out a device by what `infer` says, so that must be what running would say.
  void inferKnowsWhatADeviceCannotDo() {
    const std::multimap<std::string, Arguments> variants{{"norm", {{"ord", 2}}},
                                                         {"norm", {{"ord", "nuc"}}},
                                                         {"matmul", {{"exact", true}}},
                                                         {"astype", {{"dtype", "int32"}}},
                                                         {"astype", {{"dtype", "bool"}}},
                                                         {"astype", {{"dtype", "float32"}}},
                                                         {"argmax", {{"skipna", true}}},
                                                         {"max", {{"skipna", true}}},
                                                         {"mean", {{"skipna", true}}},
                                                         {"cumsum", {{"skipna", true}}},
                                                         {"welch", {{"average", "median"}}},
                                                         {"spectrogram", {{"max_columns", 2}}}};
    std::set<std::string> accepted;
    QStringList surprises;
    for (const Operation* operation : operations().all()) {
      std::vector<Arguments> settings(1);
      for (auto [each, end] = variants.equal_range(operation->name); each != end; ++each)
        settings.push_back(each->second);
      for (const DType type : {DType::boolean, DType::int16, DType::int32, DType::uint64, DType::float16,
                               DType::float32, DType::float64, DType::complex64}) {
        std::vector<Tensor> inputs;
        if (errorFrom<InputError>([&] { inputs = inputsFor(*operation, type); }) != "no error") continue;
        std::vector<Description> descriptions(inputs.size());
        std::ranges::transform(inputs, descriptions.begin(), &Tensor::description);
        for (const Arguments& arguments : settings) {
          bool inferred = false;
          try {
            infer(*operation, descriptions, arguments, "narrow");
            inferred = true;
            execute(*operation, inputs, arguments, "narrow");
            if (type == DType::float32) accepted.insert(operation->name);
          } catch (const UnsupportedError& error) {
            if (inferred || !QString(error.what()).endsWith(R"(use device="cpu")"))
              surprises << fmt::format("{} of {}", error.what(), nameOf(type)).c_str();
          } catch (const InputError& error) {
            if (errorFrom<InputError>([&] { execute(*operation, inputs, arguments); }) != error.what())
              surprises << error.what();
          }
        }
      }
    }
    QVERIFY2(surprises.empty(), qPrintable(surprises.join('\n')));
    for (const char* name :
         {"welch", "spectrum", "spectrogram", "csd", "stft", "norm", "cumsum", "scatter", "astype"})
      QVERIFY2(accepted.contains(name), name);
  }

  void cpFitsInSinglePrecisionWhereThatIsAllThereIs() {
    constexpr std::int64_t side = 6;
    Values truth;
    for (std::int64_t index = 0; index < side * side * side; ++index) {
      const std::array at{index / side / side, index / side % side, index % side};
      truth.push_back(static_cast<double>((1 + at[0]) * (side - at[1]) * (at[2] % 2) +
                                          (at[0] % 3) * (1 + at[1] * at[1]) * (side - at[2])));
    }
    for (const bool holed : {false, true}) {
      Values seen = truth;
      for (std::size_t index = 3; holed && index < seen.size(); index += 11) seen[index] = std::nan("");
      const Tensor cube(tensorOf(seen, DType::float32).array().reshaped({side, side, side}));
      for (const bool nonNegative : {false, true}) {
        const std::vector<Tensor> model =
            execute(operationNamed("cp"), {cube}, {{"rank", 2}, {"non_negative", nonNegative}}, "separate");
        QCOMPARE(model[1].description().type, DType::float32);
        QCOMPARE(valuesIn(model[3]), Values({1}));
        QVERIFY(valuesIn(model[4])[0] > 99.9);
        const Tensor rebuilt = compute("reconstruct", {model[0], model[5], model[6], model[7]});
        QCOMPARE(rebuilt.description().device, "separate");
        QVERIFY(std::ranges::equal(valuesIn(rebuilt), truth,
                                   [](double one, double other) { return std::abs(one - other) < 0.02; }));
      }
      const Values explained = valuesIn(
          execute(operationNamed("cp_sweep"), {cube}, {{"ranks", Value::List{1, 2, 4}}}, "separate")[0]);
      QVERIFY(explained[0] < 0.99 && explained[1] > 0.999999 && explained[2] > 0.9999);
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
