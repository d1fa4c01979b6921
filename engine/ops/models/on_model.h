#pragma once

#include "engine/base/literal.h"
#include "engine/ops/common/matrix_axes.h"

namespace td {

/// An operation that takes any model or factorization whole.
struct OnModel : Recipe {
  std::optional<std::string> maker;
  MatrixSetting axes;
  std::unique_ptr<Model> model;

  void declareModel(Declaration& d) {
    d.parameter(maker, "of", "Model",
                "The operation that made the parts. A whole result tells it by itself.");
    d.parameter(axes, "axes", "Axes",
                "As they were given to that operation. A result with several parts tells them too.");
  }

  void findModel(const std::vector<Description>& parts) {
    for (const Operation* operation : maker ? std::vector{&operationNamed(*maker)} : operations().all()) {
      if (!operation->model) continue;
      Arguments arguments;
      if (maker && axes && !operation->model->arrangement.empty())
        arguments[operation->model->arrangement] = axes->size() == 1 ? axes->front() : Value(*axes);
      model.reset(static_cast<Model*>(operation->recipeFor(arguments).release()));
      if (!maker && !model->recognizes(parts)) continue;
      maker = operation->name;
      return;
    }
    if (maker) throw InputError(concerning("of"), "{} is no model or factorization", literal(*maker));
    throw InputError("needs the result of a model or a factorization, or its parts with of=");
  }
};

}  // namespace td
