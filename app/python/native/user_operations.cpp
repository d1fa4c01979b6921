// Python functions as operations.
#include "app/python/native/visits.h"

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

void define(const Value::Map& fields, const py::function& function) {
  Operation operation{.name = fields.at("name").text(),
                      .title = fields.at("title").text(),
                      .menu = fields.at("menu").text(),
                      .description = fields.at("description").text(),
                      .inputs = fields.at("inputs").texts(),
                      .parameters = parametersFrom(fields.at("parameters")),
                      .outputs = fields.at("outputs").texts(),
                      .stepName = fields.at("name").text() + "_result",
                      .hostOnly = true,
                      .definition = fields.at("definition").text()};
  if (const Operation* known = operations().find(operation.name); known && known->definition.empty())
    throw InputError("Tensordesk has an operation \"{}\" already; give yours another name", operation.name);
  // Operations are never freed, so neither is the function.
  operation.evaluate = [kept = function.inc_ref()](const std::vector<Tensor>& inputs,
                                                   const Arguments& arguments, const Progress&) {
    std::vector<Tensor> results;
    visitPython([&] { results = kept(inputs, arguments).cast<std::vector<Tensor>>(); });
    return results;
  };
  operations().replace(std::move(operation));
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
