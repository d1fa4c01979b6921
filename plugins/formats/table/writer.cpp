#include <fmt/format.h>

#include <span>

#include "engine/io/atomic_write.h"
#include "plugins/formats/table/header.h"
#include "plugins/formats/table/table.h"

namespace td::table {
namespace {

/// Quoted where it must be, and with an apostrophe before anything that a spreadsheet would run as a formula.
std::string textCell(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",;|\t\r\n\"#%/") == std::string::npos) return text;
  return quotedCell(text);
}

bool hasIndex(const Axis& rows) {
  return rows.labels || rows.isCalibrated();
}

std::string headerLine(const Description& description, char delimiter) {
  const Axis& rows = description.axes[0];
  std::vector<std::string> cells;
  if (hasIndex(rows))
    cells.push_back(
        textCell(Heading{rows.name.empty() ? "row" : rows.name, rows.labels ? "" : rows.unit.text()}.text()));
  const Axis columns = description.rank() == 2 ? description.axes[1] : Axis::withLabels("", {"value"});
  // Without an index, a header would make a rising first column into one when it is read again.
  if (!hasIndex(rows) && description.unit.empty() && (description.rank() == 1 || !columns.labels)) return "";
  for (std::int64_t index = 0; index < columns.size; ++index) {
    const bool numeric = !columns.labels && columns.isCalibrated() && hasIndex(rows);
    const std::string name =
        columns.labels ? (*columns.labels)[index]
        : numeric      ? fmt::to_string(columns.coordinate(index))
                       : fmt::format("{} {}", columns.name.empty() ? "column" : columns.name, index);
    const std::string text = Heading{name, description.unit.text()}.text();
    cells.push_back(numeric && description.unit.empty() ? text : textCell(text));
  }
  return fmt::format("{}\n", fmt::join(cells, std::string(1, delimiter)));
}

template <class Element>
void appendValue(std::string& text, Element value) {
  if constexpr (isComplexElement<Element>) {
    fmt::format_to(std::back_inserter(text), "{}{:+}j", value.real(), value.imag());
  } else {
    fmt::format_to(std::back_inserter(text), "{}", +value);
  }
}

}  // namespace

void write(const std::filesystem::path& path, const std::string& extension, const Tensor& tensor,
           const Progress& progress) {
  const Description& description = tensor.description();
  if (description.rank() < 1 || description.rank() > 2) {
    throw InputError("a table has one or two axes, and the shape is {}; slice it, or save it as .npy",
                     shapeText(tensor.shape()));
  }
  const char delimiter = extension == ".csv" ? ',' : '\t';
  const Axis& rows = description.axes[0];
  const std::int64_t width = description.rank() == 2 ? description.axes[1].size : 1;
  const DType type = kernelType(description.type);
  writeStream(path, [&](std::ostream& stream) {
    stream << headerLine(description, delimiter);
    std::int64_t written = 0;
    forEachBlock(tensor.array(), type, progress, [&](const Array& block) {
      std::string text;
      visitKernelType(type, [&]<class Element>(Element) {
        for (const Element value : std::span(block.data<Element>(), block.size())) {
          if (written % width == 0 && hasIndex(rows)) {
            text += rows.labels ? textCell((*rows.labels)[written / width])
                                : fmt::to_string(rows.coordinate(written / width));
            text += delimiter;
          }
          appendValue(text, value);
          text += ++written % width == 0 ? '\n' : delimiter;
        }
      });
      stream << text;
    });
  });
}

}  // namespace td::table
