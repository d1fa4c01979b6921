#include "app/python/native/bindings.h"
#include "engine/base/thread_budget.h"
#include "engine/device/device.h"
#include "engine/device/plan_cache.h"
#include "engine/io/atomic_write.h"
#include "engine/io/spreadsheet.h"
#include "engine/io/stack.h"
#include "engine/operation/execution.h"
#include "engine/workspace/fingerprint.h"
#include "engine/workspace/storage/archive.h"

namespace td {
namespace {

/// What `work` returns, and its warnings.
template <class Work>
auto withWarnings(Work work) {
  return interruptibly([&](const Progress& progress) {
    auto result = work(progress);
    return std::pair(std::move(result), progress.warnings());
  });
}

void bindFiles(py::module_& module) {
  module.def(
      "digest",
      [](const std::string& path) {
        return interruptibly([&](const Progress& progress) { return digestOf(path, progress); });
      },
      WithoutGil());
  module.def(
      "write_atomically",
      [](const std::string& path, const std::string& content) { writeTextAtomically(path, content); },
      WithoutGil());
  module.def("inert_cell", inertCell);
  module.def(
      "analysis_in",
      [](const std::string& path, const std::string& input) {
        const Analysis analysis = analysisIn(path, input);
        return std::pair(analysis.text, analysis.places);
      },
      WithoutGil());
  module.def(
      "stamp",
      [](const std::string& path) {
        const Fingerprint stamp = Fingerprint::stampOf(path).value_or(Fingerprint());
        return std::pair(stamp.size, stamp.modified);
      },
      WithoutGil());
  module.def(
      "open",
      [](const Value& path, const Arguments& arguments) {
        return withWarnings([&](const Progress& progress) { return openPaths(path, arguments, progress); });
      },
      WithoutGil());
  module.def(
      "contents",
      [](const std::string& path, const Arguments& options) {
        std::vector<std::pair<std::string, Description>> entries;
        for (const FileEntry& entry : fileContents(path, options))
          entries.emplace_back(entry.key, entry.tensor.description());
        return entries;
      },
      WithoutGil());
  module.def(
      "save",
      [](const std::string& path, const Tensor& tensor) {
        return interruptibly([&](const Progress& progress) {
          saveFile(path, tensor, progress);
          return progress.warnings();
        });
      },
      WithoutGil());
  module.def(
      "save_several",
      [](const std::string& path, const NamedTensors& tensors) {
        interruptibly([&](const Progress& progress) { saveFile(path, tensors, progress); });
      },
      WithoutGil());
}

auto inputsTaking(std::optional<Input::Constant> constant) {
  return [constant](const Operation& operation) {
    std::vector<std::string> names;
    for (const Input& input : operation.inputs) {
      if (!constant || input.constant == constant) names.push_back(input.name);
    }
    return names;
  };
}

}  // namespace

void bindOperations(py::module_& module) {
  py::class_<Parameter>(module, "Parameter")
      .def_readonly("name", &Parameter::name)
      .def_readonly("description", &Parameter::description)
      .def_readonly("default", &Parameter::fallback)
      .def_readonly("choices", &Parameter::choices)
      .def_readonly("none", &Parameter::none)
      .def_readonly("several", &Parameter::several)
      .def_readonly("minimum", &Parameter::minimum)
      .def_readonly("maximum", &Parameter::maximum)
      .def_property_readonly("quantity",
                             [](const Parameter& parameter) { return nameOf(parameter.quantity); })
      .def_property_readonly("type", [](const Parameter& parameter) {
        return std::array{"boolean", "integer",  "real",  "real",  "text", "path", "choice", "axis",
                          "axes",    "integers", "reals", "texts", "list", "map",  "any"}
            .at(static_cast<std::size_t>(parameter.type));
      });

  py::class_<ModelTraits>(module, "Model")
      .def_readonly("parts", &ModelTraits::parts)
      .def_readonly("arrangement", &ModelTraits::arrangement);

  py::class_<Operation>(module, "Operation")
      .def_readonly("name", &Operation::name)
      .def_readonly("title", &Operation::title)
      .def_readonly("menu", &Operation::menu)
      .def_readonly("host_only", &Operation::hostOnly)
      .def_readonly("description", &Operation::description)
      .def_readonly("other_names", &Operation::otherNames)
      .def_property_readonly("inputs", inputsTaking({}))
      .def_property_readonly("number_inputs", inputsTaking(Input::Constant::number))
      .def_property_readonly("axis_inputs", inputsTaking(Input::Constant::axis))
      .def_readonly("parameters", &Operation::parameters)
      .def_readonly("outputs", &Operation::outputs)
      .def_readonly("output_per_axis", &Operation::outputPerAxis)
      .def_readonly("unpacked", &Operation::unpacked)
      .def_property_readonly("optional_inputs",
                             [](const Operation& operation) {
                               std::map<std::string, std::pair<int, Value>> places;
                               for (const Input& input : operation.inputs) {
                                 if (input.after > 0) places[input.name] = {input.after, input.suggestion};
                               }
                               return places;
                             })
      .def_readonly("model", &Operation::model)
      .def_property_readonly(
          "arity",
          [](const Operation& operation) {
            return std::array{"fixed", "list", "spread", "model", "data and model", "model and data"}.at(
                static_cast<std::size_t>(operation.arity));
          })
      .def_readonly("marks_along", &Operation::marksAlong)
      .def_readonly("pointwise", &Operation::pointwise)
      .def_readonly("streams", &Operation::streams)
      .def_readonly("returns_views", &Operation::returnsViews)
      .def_property_readonly("main_output", &Operation::mainOutput)
      .def("plots_of", &Operation::plotsOf)
      .def(
          "infer",
          [](const Operation& operation, const std::vector<Description>& inputs, const Arguments& arguments,
             const std::string& device) {
            const Inference inferred = infer(operation, inputs, arguments, device);
            return std::tuple(inferred.outputs, inferred.arguments, inferred.cost);
          },
          WithoutGil())
      .def("run", runOperation)
      .def("run_lazily", executeLazily, WithoutGil());

  module.def("operations", [] { return operations().all(); }, py::return_value_policy::reference);
  module.def("operation", operationNamed, py::return_value_policy::reference);
  module.def("devices", usableDevices, WithoutGil());
  module.def("clear_plan_cache", [] { planCache().clear(); }, WithoutGil());
  module.def("plan_cache_stats", [] {
    const auto [entries, bytes, hits, misses] = planCache().statistics();
    return Value::Map{{"entries", entries}, {"bytes", bytes}, {"hits", hits}, {"misses", misses}};
  });
  module.def("set_thread_count", setThreadCount, WithoutGil());
  bindFiles(module);
}

}  // namespace td
