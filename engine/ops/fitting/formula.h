#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/tensor/units/unit.h"

namespace td {

/// An arithmetic expression in some variables. Every other name in it is a parameter.
class Formula {
 public:
  enum class Rule : std::uint8_t {
    number,
    variable,
    parameter,
    add,
    subtract,
    multiply,
    divide,
    power,
    voigt,
    negate,
    square,
    exp,
    log,
    log10,
    sqrt,
    abs,
    sin,
    cos,
    tan,
    arcsin,
    arccos,
    arctan,
    sinh,
    cosh,
    tanh,
    erf,
    bell,
  };
  /// Its operands come before it.
  struct Node {
    Rule rule;
    int first = -1;  ///< Or the number of the variable or parameter.
    int second = -1;
    double number = 0;
    bool hasVariable = false;
    bool hasParameter = false;
  };

  /// Throws InputError, which points at the mistake. Only our own text may call the profiles of peaks.
  Formula(const std::string& text, std::vector<std::string> variables, bool isOwn = false);

  const std::vector<Node>& nodes() const { return nodes_; }
  /// In the order in which they first appear.
  const std::vector<std::string>& parameters() const { return parameters_; }
  /// What the parameters must be in for the formula to give `result`. A variable that cannot keep its unit,
  /// as in sin(x), counts as a plain number there. Where it leaves a choice, there is no unit.
  std::vector<Unit> unitsFor(const std::vector<Unit>& variables, const Unit& result) const;

 private:
  class Parser;

  std::vector<std::string> variables_;
  std::vector<std::string> parameters_;
  std::vector<Node> nodes_;
};

/// A formula's values and exact derivatives, a block of points at a time. It serves one thread.
class Evaluation {
 public:
  static constexpr std::int64_t width = 256;

  explicit Evaluation(const Formula& formula);

  /// At `count` points from `first` of each variable.
  const double* values(std::span<const double> parameters, const std::vector<std::vector<double>>& variables,
                       std::int64_t first, std::int64_t count);
  double firstValueOf(int node) const { return values_[node * width]; }
  /// Finds the derivatives of the last values, each times its weight.
  void differentiate(const double* weights);
  /// By one parameter. They may be overwritten.
  double* derivatives(std::size_t parameter) { return &slopes_[parameterNodes_[parameter] * width]; }

 private:
  void carryForward(std::span<const double> parameters, const std::vector<std::vector<double>>& variables,
                    std::int64_t first);
  void carryBack(const double* weights);

  const std::vector<Formula::Node>& nodes_;
  std::vector<std::size_t> parameterNodes_;
  std::vector<double> values_;
  std::vector<double> slopes_;  ///< Of the result, by each node.
  std::int64_t count_ = 0;
};

}  // namespace td
