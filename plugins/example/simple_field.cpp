// A format: Gwyddion's Simple Field, for the images of scanning probe microscopes. Lines of "Key = value" are
// followed by one to four zero bytes, up to a multiple of four, and then by little-endian floats, row by row.
#include <bit>
#include <fstream>
#include <locale>
#include <sstream>
#include <stdexcept>

#include "example.h"

using namespace tensordesk;

namespace {

static_assert(std::endian::native == std::endian::little);
constexpr std::string_view magic = "Gwyddion Simple Field 1.0\n";

using Fields = std::map<std::string, std::string>;

Fields fieldsIn(const std::string& header) {
  Fields fields;
  std::istringstream lines(header);
  for (std::string line, key; std::getline(lines, line);) {
    const auto equals = line.find('=');
    if (equals == std::string::npos) continue;
    std::istringstream(line.substr(0, equals)) >> key;
    std::istringstream(line.substr(equals + 1)) >> fields[key];
  }
  return fields;
}

template <class Number>
Number numberIn(const Fields& fields, const std::string& key, Number fallback) {
  if (!fields.contains(key)) return fallback;
  std::istringstream text(fields.at(key));
  text.imbue(std::locale::classic());
  if (!(text >> fallback)) throw std::runtime_error(key + " is no number");
  return fallback;
}

/// The file gives the outer edges of the image, and an axis the centres of its cells.
Axis axisIn(Fields& fields, const std::string& letter, const std::string& name) {
  const int size = numberIn(fields, letter + "Res", 0);
  if (size < 1) throw std::runtime_error(letter + "Res is missing, or under 1");
  const double step = numberIn(fields, letter + "Real", 1.0) / size;
  return {name, size, fields["XYUnits"], numberIn(fields, letter + "Offset", 0.0) + step / 2, step};
}

Tensor readField(const std::filesystem::path& path, const Progress& /*progress*/) {
  std::ifstream file(path, std::ios::binary);
  std::string header;
  if (!std::getline(file, header, '\0') || !header.starts_with(magic))
    throw std::runtime_error("this is no Simple Field file");
  Fields fields = fieldsIn(header);
  const std::vector axes{axisIn(fields, "Y", "y"), axisIn(fields, "X", "x")};
  const std::uintmax_t start = header.size() / 4 * 4 + 4;
  const auto count = static_cast<std::uintmax_t>(axes[0].size * axes[1].size);
  // Before any memory is asked for, since the header may be wrong.
  if (std::filesystem::file_size(path) != start + 4 * count)
    throw std::runtime_error("its size does not match XRes and YRes");
  std::vector<float> values(count);
  if (!file.seekg(static_cast<std::streamoff>(start))
           .read(reinterpret_cast<char*>(values.data()), 4 * std::ssize(values)))
    throw std::runtime_error("it cannot be read");
  return {values, axes, fields["ZUnits"]};
}

}  // namespace

Format simpleFieldFormat() {
  return {.name = "Gwyddion Simple Field", .extensions = {".gsf"}, .read = readField};
}
