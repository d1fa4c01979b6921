#include "plugins/formats/shared/entries.h"

#include <algorithm>
#include <mutex>
#include <numeric>

#include "engine/base/literal.h"
#include "engine/tensor/host_copy.h"
#include "engine/tensor/source.h"

namespace td {
namespace {

class WholeSource : public Source {
 public:
  WholeSource(DType type, std::int64_t count, std::function<Array(const Progress&)> load)
      : Source(type, count), load_(std::move(load)) {}

  Array loaded(const Progress& progress) const {
    const std::scoped_lock lock(mutex_);
    if (!array_) array_ = load_(progress);
    return *array_;
  }

  void read(const Layout& region, const MutableArray& destination, const Progress& progress) const override {
    copyOnHost({loaded(progress).storage(), type(), region}, destination, progress.quiet());
  }

 private:
  std::function<Array(const Progress&)> load_;
  mutable std::mutex mutex_;
  mutable std::optional<Array> array_;
};

Shape squeezed(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

}  // namespace

FileEntry unreadableEntry(std::string key, std::string problem, std::string remedy) {
  return {.key = std::move(key),
          .tensor = Tensor(arrayOf({})),
          .problem = std::move(problem),
          .remedy = std::move(remedy)};
}

FileEntry textEntry(std::string key) {
  FileEntry entry = unreadableEntry(std::move(key), "it holds text, not numbers");
  entry.auxiliary = true;
  return entry;
}

FileEntry entryOrProblem(const std::string& key, const std::function<FileEntry()>& describe) {
  try {
    FileEntry entry = describe();
    entry.key = key;
    return entry;
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    return unreadableEntry(key, error.what(), error.parameter());
  }
}

FileEntry entryLoadedWhole(const Shape& stored, DType type, std::function<Array(const Progress&)> load) {
  const auto source = std::make_shared<WholeSource>(type, elementCount(stored), std::move(load));
  return {.key = "", .tensor = Tensor(lazyArray(source, stored)), .load = [source](const Progress& progress) {
            return source->loaded(progress);
          }};
}

Array withAxesReversed(const Array& array) {
  AxisList order(array.rank());
  std::iota(order.rbegin(), order.rend(), 0);
  return array.permuted(order);
}

std::string nestedKey(const std::string& outer, const std::string& inner) {
  return outer.empty() || inner.empty() ? outer + inner : outer + "/" + inner;
}

std::string descriptionText(const Description& description, bool always) {
  Value::List axes;
  bool plain = description.unit.empty() && description.attributes.empty();
  for (const Axis& axis : description.axes) {
    plain &= axis.name.empty() && !axis.labels && !axis.isCalibrated();
    axes.emplace_back(axis.toMap());
  }
  if (plain && !always) return "";
  return literal(
      Value::Map{{"axes", axes}, {"unit", description.unit.text()}, {"attrs", description.attributes}});
}

bool isOfRecording(std::string_view text) {
  bool found = false;
  return !text.empty() && !refusalOf([&] {
    const Value saved = parseLiteral(text);
    found = lookUp(lookUp(saved.map(), "axes").list().at(0).map(), "size") == 0;
  }) && found;
}

void restoreDescription(FileEntry& entry, std::string_view text) {
  if (text.empty() || !entry.problem.empty()) return;
  try {
    const Value saved = parseLiteral(text);
    const Array& array = entry.tensor.array();
    Description description{.type = array.type(),
                            .unit = Unit(lookUp(saved.map(), "unit").text()),
                            .attributes = lookUp(saved.map(), "attrs").map()};
    for (const Value& axis : lookUp(saved.map(), "axes").list())
      description.axes.push_back(Axis::fromMap(axis.map()));
    if (array.rank() > 0 && isOfRecording(text)) description.axes[0].size = array.extent(0);
    if (squeezed(description.shape()) != squeezed(array.shape()))
      throw InputError("they are for the shape {}", shapeText(description.shape()));
    entry.tensor = Tensor(array.reshaped(description.shape()), description);
  } catch (const InputError& error) {
    entry.warnings.push_back(
        {Code::leftOut, fmt::format("the saved axes and unit were left out: {}", error.what())});
  }
}

}  // namespace td
