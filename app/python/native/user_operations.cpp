// Python functions as operations.
#include <condition_variable>
#include <set>

#include "app/python/native/bindings.h"

namespace td {
namespace {

/// The engine's threads that are inside Python. None may be, or enter, once the interpreter shuts down.
class Visitors {
 public:
  class Visit {
   public:
    explicit Visit(Visitors& all) : all_(all) {
      const std::scoped_lock lock(all_.mutex_);
      if (all_.closed_) throw Cancelled();
      all_.threads_.insert(PyThread_get_thread_ident());
    }
    ~Visit() {
      const std::scoped_lock lock(all_.mutex_);
      all_.threads_.erase(PyThread_get_thread_ident());
      all_.left_.notify_all();
    }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;

   private:
    Visitors& all_;
  };

  /// Call it without the GIL. A function that sits in a library call delays the exit until that returns.
  void close() {
    std::unique_lock lock(mutex_);
    closed_ = true;
    while (!threads_.empty()) {
      const std::set<unsigned long> inside = threads_;
      lock.unlock();
      {
        const py::gil_scoped_acquire gil;
        for (const unsigned long thread : inside) PyThreadState_SetAsyncExc(thread, PyExc_SystemExit);
      }
      lock.lock();
      left_.wait_for(lock, std::chrono::milliseconds(50));
    }
  }

 private:
  std::mutex mutex_;
  std::condition_variable left_;
  std::set<unsigned long> threads_;
  bool closed_ = false;
};

std::vector<Tensor> called(py::handle function, const std::vector<Tensor>& inputs,
                           const Arguments& arguments) {
  const auto call = [&] { return function(inputs, arguments).cast<std::vector<Tensor>>(); };
  // A Python caller gets the function's own exception.
  if (PyGILState_GetThisThreadState()) {
    const py::gil_scoped_acquire gil;
    return call();
  }
  const Visitors::Visit visit(immortal<Visitors>());
  const py::gil_scoped_acquire gil;
  try {
    return call();
  } catch (const py::error_already_set& error) {
    // A step's error may be freed by the GUI thread, which never takes the GIL.
    throw Error("{}", py::module_::import("tensordesk._user_operations")
                          .attr("described")(error.value(), error.trace())
                          .cast<std::string>());
  }
}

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
                      .outputs = fields.at("outputs").texts(),
                      .stepName = fields.at("name").text() + "_result",
                      .hostOnly = true,
                      .definition = fields.at("definition").text()};
  for (const Value& parameter : fields.at("parameters").list())
    operation.parameters.push_back(parameterFrom(parameter.map()));
  if (const Operation* known = operations().find(operation.name); known && known->definition.empty())
    throw InputError("Tensordesk has an operation \"{}\" already; give yours another name", operation.name);
  // Operations are never freed, so neither is the function.
  operation.evaluate = [kept = function.inc_ref()](const std::vector<Tensor>& inputs,
                                                   const Arguments& arguments, const Progress&) {
    return called(kept, inputs, arguments);
  };
  operations().replace(std::move(operation));
}

}  // namespace

void bindUserOperations(py::module_& module) {
  module.def("define_operation", define);
  py::module_::import("atexit").attr("register")(
      py::cpp_function([] { immortal<Visitors>().close(); }, WithoutGil()));
}

}  // namespace td
