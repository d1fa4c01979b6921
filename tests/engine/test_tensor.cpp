#include <numeric>
#include <random>

#include "engine/base/literal.h"
#include "engine/base/memory.h"
#include "engine/tensor/source.h"
#include "engine/tensor/strided_loop.h"
#include "tests/support/helpers.h"

using namespace td;
using namespace td::test;

namespace {

/// Each element is its own position.
class CountingSource : public SequentialSource {
 public:
  explicit CountingSource(std::int64_t count) : SequentialSource(DType::float64, count) {}
  mutable std::atomic<std::int64_t> elementsRead = 0;

 private:
  void readRange(std::int64_t first, std::int64_t count, std::byte* destination) const override {
    auto* values = reinterpret_cast<double*>(destination);
    std::iota(values, values + count, static_cast<double>(first));
    elementsRead += count;
  }
};

/// The position in storage of each element, worked out one by one.
Values positionsOf(const Layout& layout) {
  Values positions{static_cast<double>(layout.offset)};
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    Values longer;
    for (const double position : positions) {
      for (std::int64_t index = 0; index < layout.shape[axis]; ++index)
        longer.push_back(position + static_cast<double>(index * layout.strides[axis]));
    }
    positions = longer;
  }
  return positions;
}

}  // namespace

class TensorTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void aViewCannotReachOutsideItsStorage() {
    const Array array = arrayOf({1, 2, 3, 4});
    for (const Layout& layout :
         {Layout{{5}, {1}}, Layout{{2}, {-1}}, Layout{{2}, {1}, 3}, Layout{{5}, {1LL << 62}}}) {
      VERIFY_CONTAINS(
          errorFrom<InputError>([&] { const Array view(array.storage(), DType::float64, layout); }),
          "outside");
    }
  }

  void seededViewsReadAlikeFromMemoryAndFromAFile() {
    const Shape shape{70, 3, 130, 29};
    const Array lazy = lazyArray(std::make_shared<CountingSource>(elementCount(shape)), shape);
    const Array loaded = packedCopy(lazy, DType::float64);
    std::mt19937 random(1);
    const auto below = [&](std::int64_t limit) { return static_cast<std::int64_t>(random() % limit); };
    for (int trial = 0; trial < 60; ++trial) {
      Array view = lazy;
      for (int axis = 0; axis < 4; ++axis) {
        const std::int64_t step = std::array{1, 1, 1, 2, 17}[below(5)];
        const std::int64_t start = below(2) * below(shape[axis]);
        view = view.sliced(axis, start, (shape[axis] - 1 - start) / step + 1, step);
        if (below(4) == 0) view = view.flipped(axis);
      }
      AxisList order{0, 1, 2, 3};
      std::shuffle(order.begin(), order.end(), random);
      view = view.permuted(order);
      QVERIFY(view.isInFile());
      const Values expected = positionsOf(view.layout());
      QVERIFY(valuesOf(view) == expected);
      QVERIFY(valuesOf({loaded.storage(), DType::float64, view.layout()}) == expected);
    }
  }

  void aSparseViewReadsLittleOfItsFile() {
    const auto source = std::make_shared<CountingSource>(1LL << 40);
    const Array column = lazyArray(source, {1 << 10, 1 << 30}).selected(1, 5);
    QCOMPARE(valuesOf(column)[3], 3.0 * (1 << 30) + 5);
    QCOMPARE(source->elementsRead, 1 << 10);
  }

  void theLoopStopsWhenCancelled() {
    Monitor monitor;
    std::atomic<std::int64_t> visited = 0;
    const MutableArray array = allocateOnHost({1 << 26}, DType::int8);
    const auto loop = [&] {
      forEachRun(array, {}, {}, Progress(monitor), [&](const Run& run) {
        visited += run.count;
        monitor.requestStop();
      });
    };
    QCOMPARE(errorFrom<Cancelled>(loop), "cancelled");
    QVERIFY(visited < array.size() / 4);
  }

  void memoryIsCountedUntilItIsFreed() {
    const std::int64_t limit = memoryLimit();
    const auto restore = qScopeGuard([&] { setMemoryLimit(limit); });
    setMemoryLimit(memoryInUse() + 1000);
    std::optional<Array> first = allocateOnHost({100}, DType::float64);
    VERIFY_CONTAINS(errorFrom<InputError>([] { allocateOnHost({100}, DType::float64); }),
                    "800 bytes more memory");
    first.reset();
    QCOMPARE(allocateOnHost({125}, DType::float64).size(), 125);
  }

  void whatIsTypedInAFieldReadsBack() {
    const Value slice = Value::Slice{{0.5, {}, {}}};
    const std::vector<std::pair<std::string, Value>> entries{
        {"", {}},
        {"-3", -3},
        {"2.5e-07", 2.5e-7},
        {"kaiser, 8", Value::List{"kaiser", 8}},
        {R"(("y", "x"), coil)", Value::List{Value::List{"y", "x"}, "coil"}},
        {"..., None, ::-1", Value::List{Value::Ellipsis{}, {}, Value::Slice{{{}, {}, -1}}}},
        {R"(channel="1", time=0.5:)", Value::Map{{"time", slice}, {"channel", "1"}}},
        {R"("None")", "None"},
    };
    for (const auto& [text, value] : entries) {
      QCOMPARE(literal(parseEntry(text)), literal(value));
      QCOMPARE(entryText(value), text);
    }
    for (const char* bad : {"(1, 2", "'a", "1 = 2", "a=1, 2", "1:2:3:4"}) {
      QVERIFY2(errorFrom<InputError>([&] { parseEntry(bad); }) != "no error", bad);
    }
  }
};

QTEST_APPLESS_MAIN(TensorTest)
#include "test_tensor.moc"
