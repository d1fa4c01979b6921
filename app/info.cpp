#include <iostream>
#include <nlohmann/json.hpp>

#include "app/commands.h"
#include "app/python/embedded.h"
#include "engine/io/file_format.h"

namespace td {
namespace {

using Json = nlohmann::ordered_json;

Json toJson(const std::string& name, const FileEntry& entry) {
  const Description& data = entry.tensor.description();
  Json axes = Json::array();
  for (const Axis& axis : data.axes) {
    axes.push_back({{"name", axis.name},
                    {"size", axis.size},
                    {"unit", axis.unit.text()},
                    {"start", axis.size > 0 ? Json(axis.coordinate(0)) : Json()},
                    {"step", axis.isEven() ? Json(axis.spacing) : Json()},
                    {"labels", axis.labels ? Json(*axis.labels) : Json()}});
  }
  return {{"name", name},
          {"key", entry.key},
          {"shape", data.shape()},
          {"dtype", nameOf(data.type)},
          {"unit", data.unit.text()},
          {"axes", axes}};
}

}  // namespace

int printInfo(const std::string& path, bool asJson) {
  loadPythonFormats();
  Monitor monitor;
  Json arrays = Json::array();
  for (const FileEntry& entry : fileContents(path, {}, Progress(monitor))) {
    const std::string name = entry.key.empty() ? std::filesystem::path(path).stem().string() : entry.key;
    const Description& data = entry.tensor.description();
    if (asJson) {
      arrays.push_back(toJson(name, entry));
      continue;
    }
    std::cout << name << ": " << summaryText(data) << (data.unit.empty() ? "" : " in " + data.unit.text())
              << "\n";
    for (const Axis& axis : data.axes) std::cout << "  " << summaryText(axis) << "\n";
  }
  if (asJson) std::cout << arrays.dump(2, ' ', false, Json::error_handler_t::replace) << "\n";
  for (const std::string& warning : textsOf(monitor.warnings()))
    std::cerr << "tensordesk: warning: " << warning << "\n";
  return 0;
}

}  // namespace td
