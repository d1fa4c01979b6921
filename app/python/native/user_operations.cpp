// Python functions as operations.
#include "app/python/native/visits.h"
#include "engine/operation/names.h"
#include "engine/views/view_plan.h"
#include "engine/workspace/step.h"

namespace td {
namespace {

Parameter parameterFrom(const Value::Map& fields) {
  using enum ParameterType;
  static const std::map<std::string, ParameterType> types{
      {"bool", boolean}, {"int", integer},   {"float", real}, {"str", text},
      {"axis", axis},    {"choice", choice}, {"any", any}};
  Parameter parameter{fields.at("name").text(),
                      fields.at("label").text(),
                      types.at(fields.at("type").text()),
                      fields.at("description").text(),
                      {},
                      fields.at("choices").list()};
  parameter.fallback = parameter.checked(fields.at("default"));
  return parameter;
}

/// Operations are never freed, so neither is the function.
ExternalWork workOf(const py::object& function) {
  return [kept = function.inc_ref()](const std::vector<Tensor>& inputs, const Arguments& arguments,
                                     const Progress&) {
    std::vector<Tensor> results;
    visitPython([&] { results = kept(inputs, arguments).cast<std::vector<Tensor>>(); });
    return results;
  };
}

void define(const Value::Map& fields, const py::object& function, const py::object& rebuild) {
  Operation operation{.name = fields.at("name").text(),
                      .title = fields.at("title").text(),
                      .menu = fields.at("menu").text(),
                      .description = fields.at("description").text(),
                      .stepName = fields.at("name").text() + "_result",
                      .inputs = {},
                      .parameters = parametersFrom(fields.at("parameters")),
                      .outputs = fields.at("outputs").texts(),
                      .definition = fields.at("definition").text()};
  for (const std::string& input : fields.at("inputs").texts()) operation.inputs.push_back({input});
  for (const Value& plot : fields.at("plots").list()) {
    Arguments options =
        withParameter("plots", [&] { return checkedArguments(viewParameters(), plot.list()[1].map()); });
    operation.plots.push_back(
        {plot.list()[0].text(),
         [options = std::move(options)](const Description&, const auto&) { return std::vector{options}; }});
  }
  if (!fields.at("report").isNone()) operation.reported = fields.at("report").texts();
  if (!rebuild.is_none()) operation.model = {fields.at("parts").texts()};
  addExternalOperation(externalOperation(std::move(operation), workOf(function), workOf(rebuild)));
}

}  // namespace

Parameters parametersFrom(const Value& declared) {
  Parameters parameters;
  for (const Value& each : declared.list()) parameters.push_back(parameterFrom(each.map()));
  return parameters;
}

void bindUserOperations(py::module_& module) {
  module.def("define_operation", define);
}

}  // namespace td
