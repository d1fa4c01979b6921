// The units of a formula's parameters, from linear equations in their exponents.
#include <algorithm>
#include <cmath>
#include <valarray>

#include "engine/ops/fitting/formula.h"

namespace td {
namespace {

/// The powers of the parameters' units, then of the variables' and last of the result's.
using Powers = std::valarray<double>;

bool isNought(double power) {
  return std::abs(power) < 1e-9;
}

/// Products of units that must be 1, in reduced row echelon form.
class UnitEquations {
 public:
  explicit UnitEquations(std::size_t unknowns) : rows_(unknowns) {}

  /// One that contradicts the others is passed over.
  void add(Powers product) {
    for (std::size_t unknown = 0; unknown < rows_.size(); ++unknown) eliminate(product, unknown);
    std::size_t pivot = 0;
    while (pivot < rows_.size() && isNought(product[pivot])) ++pivot;
    if (pivot == rows_.size()) return;
    rows_[pivot] = product / product[pivot];
    for (std::size_t other = 0; other < rows_.size(); ++other) {
      if (other != pivot && rows_[other].size() > 0) eliminate(rows_[other], pivot);
    }
  }

  Unit solution(std::size_t unknown, const std::vector<Unit>& known) const {
    const Powers& row = rows_[unknown];
    Unit unit;
    for (std::size_t index = 0; index < row.size(); ++index) {
      if (index == unknown || isNought(row[index])) continue;
      if (index < rows_.size()) return {};
      const Unit& base = known[index - rows_.size()];
      const Unit factor = isNought(row[index] + 1) ? base : base.power(-row[index]);
      unit = unit.empty() ? factor : unit * factor;
    }
    return unit;
  }

 private:
  void eliminate(Powers& product, std::size_t unknown) const {
    if (rows_[unknown].size() > 0) product -= Powers(rows_[unknown] * product[unknown]);
  }

  std::vector<Powers> rows_;
};

}  // namespace

std::vector<Unit> Formula::unitsFor(const std::vector<Unit>& variables, const Unit& result) const {
  const std::size_t unknowns = parameters_.size();
  const auto only = [count = unknowns + variables.size() + 1](std::size_t index) {
    Powers powers(count);
    powers[index] = 1;
    return powers;
  };
  Powers none = only(0) * 0.0;
  const std::vector<std::vector<double>> nowhere(variables.size(), {0.0});
  Evaluation constants(*this);
  constants.values(std::vector(unknowns, 1.0), nowhere, 0, 1);

  UnitEquations equations(unknowns);
  std::vector<Powers> all;
  const auto plain = [&](int node) {
    if (node >= 0) equations.add(all[node]);
  };
  const auto powersOf = [&](const Node& node) -> Powers {
    switch (node.rule) {
      case Rule::number: return none;
      case Rule::variable: return only(unknowns + node.first);
      case Rule::parameter: return only(node.first);
      case Rule::multiply: return all[node.first] + all[node.second];
      case Rule::divide: return all[node.first] - all[node.second];
      case Rule::negate:
      case Rule::abs: return all[node.first];
      case Rule::square: return all[node.first] * 2.0;
      case Rule::sqrt: return all[node.first] * 0.5;
      case Rule::add:
      case Rule::subtract:
        equations.add(all[node.first] - all[node.second]);
        // A number beside a variable is in its unit.
        return all[nodes_[node.first].hasVariable || nodes_[node.first].hasParameter ? node.first
                                                                                     : node.second];
      case Rule::power:
        if (const Node& exponent = nodes_[node.second]; !exponent.hasVariable && !exponent.hasParameter)
          return all[node.first] * constants.firstValueOf(node.second);
        [[fallthrough]];
      default:
        plain(node.first);
        plain(node.second);
        return none;
    }
  };
  for (const Node& node : nodes_) all.push_back(powersOf(node));
  equations.add(all.back() - only(unknowns + variables.size()));

  std::vector<Unit> known = variables;
  known.push_back(result);
  std::vector<Unit> units(unknowns);
  for (std::size_t unknown = 0; unknown < unknowns; ++unknown)
    units[unknown] = equations.solution(unknown, known);
  return units;
}

}  // namespace td
