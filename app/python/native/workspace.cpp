#include "engine/workspace/workspace.h"

#include "app/python/native/bindings.h"
#include "engine/publish/batch.h"
#include "engine/publish/figure.h"
#include "engine/publish/report.h"
#include "engine/workspace/device_comparison.h"

namespace pybind11::detail {

/// Ids cross as whole numbers, and an output as (step, index).
template <class Id>
  requires std::is_same_v<Id, td::StepId> || std::is_same_v<Id, td::ViewId>
struct type_caster<Id> {
  PYBIND11_TYPE_CASTER(Id, const_name("int"));

  bool load(handle source, bool /*convert*/) {
    value = Id{source.cast<std::underlying_type_t<Id>>()};
    return true;
  }
  static handle cast(Id source, return_value_policy /*policy*/, handle /*parent*/) {
    return PyLong_FromLongLong(static_cast<std::int64_t>(source));
  }
};

template <>
struct type_caster<td::Output> {
  PYBIND11_TYPE_CASTER(td::Output, const_name("tuple[int, int]"));

  bool load(handle source, bool /*convert*/) {
    std::tie(value.step, value.index) = source.cast<std::pair<td::StepId, int>>();
    return true;
  }
};

}  // namespace pybind11::detail

namespace td {
namespace {

using Class = py::class_<Workspace, std::shared_ptr<Workspace>>;

template <class Map>
auto keysOf(const Map& map) {
  std::vector<typename Map::key_type> keys;
  keys.reserve(map.size());
  for (const auto& entry : map) keys.push_back(entry.first);
  return keys;
}

void bindCommands(Class& type) {
  const auto command = [&](const char* name, auto function) { type.def(name, function, WithoutGil()); };
  command("apply",
          [](Workspace& self, const std::string& name, const Operation& operation,
             const std::vector<Output>& inputs, const Arguments& arguments,
             const std::string& device) { return self.add({name, &operation, inputs, arguments, device}); });
  command("add", [](Workspace& self, const std::string& name, const Tensor& data) {
    return self.add({.name = name, .data = data});
  });
  command("open", [](Workspace& self, const std::string& name, const Arguments& arguments) {
    Step step = interruptibly([&](const Progress& progress) { return fileStep(arguments, progress); });
    step.name = name;
    return self.add(std::move(step));
  });
  command("edit", [](Workspace& self, StepId id, const Arguments& arguments,
                     const std::map<std::string, Output>& inputs, const std::optional<std::string>& device,
                     const std::optional<std::string>& name, const std::vector<Output>& inputList) {
    interruptibly([&](const Progress& progress) {
      self.edit(EditStep{id, arguments, inputs, device, name, inputList}, Origin::python, progress);
    });
  });
  command("remove_step", [](Workspace& self, StepId id) { self.remove(id); });
  command("cancel", [](Workspace& self, StepId id) { self.cancel(id); });
  command("restart", [](Workspace& self, StepId id) { self.restart(id); });
  command("plot", [](Workspace& self, Output source, const Arguments& options,
                     const std::vector<Output>& overlays) { return self.plot({source, options, overlays}); });
  command("edit_view", [](Workspace& self, ViewId id, const Arguments& options, std::optional<Output> source,
                          const std::optional<std::vector<Output>>& overlays) {
    self.edit(EditView{id, options, source, overlays});
  });
  command("save", [](Workspace& self, const std::string& path, bool embed) {
    interruptibly([&](const Progress& progress) { self.save(path, embed, Origin::python, progress); });
  });
  command("restore", [](Workspace& self, const std::string& path, const Value::Map& inputs) {
    interruptibly([&](const Progress& progress) { self.restore(path, Origin::python, progress, inputs); });
  });
  command("clear", [](Workspace& self) { self.clear(); });
  command("compare_devices", [](Workspace& self, StepId id) {
    Value::List rows;
    for (const DeviceTrial& trial : interruptibly(
             [&](const Progress& progress) { return compareDevices(self, id, Origin::python, progress); })) {
      rows.emplace_back(Value::List{trial.device, trial.refusal, trial.upload, trial.compute, trial.download,
                                    trial.difference, trial.relativeDifference});
    }
    return rows;
  });
  command("remove_view", [](Workspace& self, ViewId id) { self.remove(id); });
  command("edit_report", [](Workspace& self, const Arguments& changes) { self.editReport(changes); });
  command("follow_operations", &Workspace::followOperations);
  command("shadow", &Workspace::shadow);
  command("undo", [](Workspace& self) { return self.undo(); });
  command("redo", [](Workspace& self) { return self.redo(); });
}

void bindQueries(Class& type) {
  const auto query = [&](const char* name, auto function) { type.def(name, function, WithoutGil()); };
  query("steps", [](Workspace& self) { return keysOf(self.document().steps); });
  query("views", [](Workspace& self) { return keysOf(self.document().views); });
  query("step_named", &Workspace::stepNamed);
  query("script", &Workspace::script);
  query("output_count", [](Workspace& self, StepId id) { return self.step(id)->outputCount(); });
  query("output_name", &Workspace::nameOf);
  query("is_inferred", [](Workspace& self, StepId id) {
    const auto step = self.step(id);
    const StepStatus status = self.results().status(id);
    return step->operation && step->operation->evaluate ? status.describes(0) : !status.outputs.empty();
  });
  query("name", [](Workspace& self, StepId id) { return self.step(id)->name; });
  query("parameters", [](Workspace& self, StepId id) {
    return bindArguments(self.step(id)->parameters(), self.step(id)->arguments);
  });
  query("options",
        [](Workspace& self, ViewId id) { return bindArguments(viewParameters(), self.view(id)->options); });
  query("describe", [](Workspace& self, Output output) {
    if (!self.results().status(output.step).describes(output.index))
      self.results().wait(output.step, checkSignals);
    return self.results().describe(output);
  });
  query("status", [](Workspace& self, StepId id) {
    const StepStatus status = self.results().status(id);
    return std::tuple(nameOf(status.state), status.progress, status.elapsed, status.warnings);
  });
  query("wait", [](Workspace& self, StepId id) { return *self.results().wait(id, checkSignals); });
  query("partial", [](Workspace& self, StepId id) {
    const auto [results, partial] = self.results().peek(id);
    return results && partial ? std::optional(*results) : std::nullopt;
  });
  query("report_options",
        [](Workspace& self) { return bindArguments(reportParameters(), self.reportOptions()); });
  query("inputs", [](Workspace& self, StepId id) {
    std::vector<StepId> inputs;
    std::ranges::transform(self.step(id)->inputs, std::back_inserter(inputs), &Output::step);
    return inputs;
  });
  query("files", [](Workspace& self, StepId id) {
    const auto step = self.step(id);
    std::vector<std::string> paths;
    for (const Fingerprint& each : step->embedded ? std::vector<Fingerprint>() : step->fingerprints)
      paths.push_back(each.path);
    return paths;
  });
  query("view_source", [](Workspace& self, ViewId id) { return self.view(id)->source.step; });
  type.def(
      "operation", [](Workspace& self, StepId id) { return self.step(id)->operation; },
      py::return_value_policy::reference);
}

void bindExports(Class& type) {
  const auto job = [&]<class... Given>(const char* name,
                                       auto (*work)(Workspace&, const Progress&, Given...)) {
    type.def(
        name,
        [work](Workspace& self, Given... given) {
          return interruptibly([&](const Progress& progress) { return work(self, progress, given...); });
        },
        WithoutGil());
  };
  using Ids = std::vector<ViewId>;
  job(
      "save_figure", +[](Workspace& self, const Progress& progress, const Ids& views, const std::string& path,
                         const Arguments& options) {
        saveFigure(figureOf(self, views, options, progress), path, progress);
      });
  job(
      "svg", +[](Workspace& self, const Progress& progress, ViewId id) {
        return drawn({".svg", {figureOf(self, {id}, {}, progress)}}, progress);
      });
  job(
      "view_data", +[](Workspace& self, const Progress& progress, ViewId id) {
        return dataBehind(plotOf(self, id, progress), progress);
      });
  job(
      "report",
      +[](Workspace& self, const Progress& progress, const std::string& path, const Arguments& changes) {
        saveReport(self, path, changes, progress);
        return progress.warnings();
      });
  job(
      "prepare_batch", +[](Workspace& self, const Progress& progress, const std::string& folder) {
        return prepareBatch(self, folder, progress);
      });
}

}  // namespace

void bindWorkspace(py::module_& module) {
  Class type(module, "Workspace");
  type.def(py::init());
  // The window hands its workspace over in a capsule, so that the program need not know these bindings.
  type.def_static("from_capsule", [](const py::capsule& capsule) {
    return *capsule.get_pointer<std::shared_ptr<Workspace>>();
  });
  bindCommands(type);
  bindQueries(type);
  bindExports(type);
  module.def("file_name_for", fileNameFor);
  module.def("is_variable_name", isVariableName);
}

}  // namespace td
