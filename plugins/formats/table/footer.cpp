#include "plugins/formats/table/footer.h"

#include <algorithm>
#include <sstream>

#include "engine/base/literal.h"
#include "engine/io/input_file.h"
#include "engine/tensor/kind.h"

namespace td::table {
namespace {

constexpr std::string_view mark = "# tensordesk:";

}  // namespace

std::string footerFor(const Description& description) {
  Description facts{.unit = description.unit};
  if (const auto kind = td::Kind::of(description); kind.order != td::Kind::of(facts).order)
    kind.writeTo(facts);
  const Value& carrier = lookUp(description.attributes, "carrier");
  if (carrier.isNumber() && isComplex(description.type)) facts.attributes["carrier"] = carrier;
  if (const Axis& rows = description.axes[0]; rows.norm != Norm::backward)
    facts.attributes[rows.madeByInverse ? "inverse_norm" : "norm"] = rows.toMap().at("norm");
  std::string text;
  for (const auto& [name, value] : facts.attributes)
    text += fmt::format(" {}={}", name, value.is<std::string>() ? value.text() : literal(value));
  return text.empty() ? "" : fmt::format("{}{}\n", mark, text);
}

Tensor withFooter(const Tensor& tensor, const std::filesystem::path& path) {
  const InputFile file(path);
  const std::int64_t length = std::min<std::int64_t>(file.size(), 256);
  const std::string ending = file.read(file.size() - length, length);
  const std::size_t start = ending.rfind(mark);
  if (start == std::string::npos) return tensor;
  Description description = tensor.description();
  // A spreadsheet pads the line with separators.
  std::istringstream words(
      ending.substr(start + mark.size(), ending.find_first_of(",;\"\n", start) - start - mark.size()));
  for (std::string name, value; std::getline(words >> std::ws, name, '=') >> value;) {
    if (name.ends_with("norm")) {
      description.axes[0].norm = Axis::fromMap({{"size", 0}, {"norm", value}}).norm;
      description.axes[0].madeByInverse = name != "norm";
    } else {
      description.attributes[name] =
          name == "degree" || name == "carrier" ? parseLiteral(value) : Value(value);
    }
  }
  return {tensor.array(), description};
}

}  // namespace td::table
