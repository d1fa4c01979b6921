#include "engine/ops/common/contraction.h"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <numeric>

#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "engine/ops/common/conventions.h"
#include "engine/ops/common/pairing.h"

namespace td {
namespace {

constexpr int labelCount = 256;  // Letters are their own codes, and the axes of an ellipsis follow them.
using Labels = std::bitset<labelCount>;
using Extents = std::map<int, std::int64_t>;

Labels setOf(const AxisList& labels) {
  Labels set;
  for (const int label : labels) set.set(label);
  return set;
}

Extents extentsOf(const Contraction& contraction, const std::vector<Shape>& shapes) {
  Extents extents;
  for (std::size_t operand = 0; operand < shapes.size(); ++operand) {
    for (std::size_t axis = 0; axis < shapes[operand].size(); ++axis) {
      const std::int64_t extent = shapes[operand][axis];
      std::int64_t& known = extents.try_emplace(contraction.operands[operand][axis], 1).first->second;
      if (known != extent && known != 1 && extent != 1) {
        std::vector<std::string> texts(shapes.size());
        std::ranges::transform(shapes, texts.begin(), shapeText);
        throw InputError("the shapes {} do not fit: axes of {} and {} meet", alternatives(texts, " and "),
                         known, extent);
      }
      if (known == 1) known = extent;
    }
  }
  return extents;
}

struct Order {
  double cost = 0;
  /// Positions in a list from which each pair is taken out, and to whose end their product goes.
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
};

/// What the output and the operands other than these two still need.
Labels neededAfter(const std::vector<Labels>& operands, std::size_t first, std::size_t second,
                   Labels output) {
  for (std::size_t index = 0; index < operands.size(); ++index) {
    if (index != first && index != second) output |= operands[index];
  }
  return output;
}

/// Every order for up to five operands; beyond that, the pair that shrinks the data most goes first.
Order bestOrder(const std::vector<Labels>& operands, const Labels& output, const Extents& extents) {
  if (operands.size() < 2) return {};
  const auto sizeOf = [&](const Labels& labels) {
    double size = 1;
    for (const auto& [label, extent] : extents) size *= labels[label] ? static_cast<double>(extent) : 1;
    return size;
  };
  const auto productOf = [&](const auto& pair) {
    return (operands[pair.first] | operands[pair.second]) &
           neededAfter(operands, pair.first, pair.second, output);
  };
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  for (std::size_t second = 1; second < operands.size(); ++second) {
    for (std::size_t first = 0; first < second; ++first) pairs.emplace_back(first, second);
  }
  const auto growth = [&](const auto& pair) {
    return sizeOf(productOf(pair)) - sizeOf(operands[pair.first]) - sizeOf(operands[pair.second]);
  };
  if (operands.size() > 5) pairs = {std::ranges::min(pairs, {}, growth)};

  std::optional<Order> best;
  for (const auto& pair : pairs) {
    std::vector<Labels> rest = operands;
    rest.push_back(productOf(pair));
    for (const std::size_t index : {pair.second, pair.first})
      rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(index));
    Order order = bestOrder(rest, output, extents);
    const Labels& left = operands[pair.first];
    const Labels& right = operands[pair.second];
    order.cost += 2 * sizeOf((left & right) | rest.back());
    order.pairs.insert(order.pairs.begin(), pair);
    if (!best || order.cost < best->cost) best = order;
  }
  return best.value_or(Order());
}

Order orderOf(const Contraction& contraction, const Extents& extents) {
  std::vector<Labels> operands(contraction.operands.size());
  std::ranges::transform(contraction.operands, operands.begin(), setOf);
  return bestOrder(operands, setOf(contraction.output), extents);
}

/// An array whose labels all differ.
struct Term {
  Array array;
  AxisList labels;

  /// Those among `wanted`, slowest first, so that neighbours in memory stay neighbours.
  AxisList among(const Labels& wanted) const {
    AxisList found;
    std::ranges::copy_if(labels, std::back_inserter(found), [&](int label) { return wanted[label]; });
    std::ranges::stable_sort(found, std::greater(),
                             [&](int label) { return std::abs(array.stride(axisOf(label))); });
    return found;
  }
  int axisOf(int label) const { return static_cast<int>(std::ranges::find(labels, label) - labels.begin()); }

  /// The `batch` axes, and then one for each of the two groups.
  Array asMatrices(const Algebra& algebra, const AxisList& batch, const AxisList& rows,
                   const AxisList& columns) const {
    AxisList order;
    Shape shape;
    for (const AxisList* group : {&batch, &rows, &columns}) {
      if (group != &batch) shape.push_back(1);
      for (const int label : *group) {
        order.push_back(axisOf(label));
        if (group == &batch) shape.push_back(1);
        shape.back() *= array.extent(order.back());
      }
    }
    return algebra.reshape(array.permuted(order), shape);
  }
};

Term termOf(const Array& array, const AxisList& labels, const Extents& extents) {
  AxisList distinct;
  Layout layout{.shape = {}, .strides = {}, .offset = array.layout().offset};
  for (int axis = 0; axis < array.rank(); ++axis) {
    const auto place = std::ranges::find(distinct, labels[axis]) - distinct.begin();
    if (place == std::ssize(distinct)) {
      distinct.push_back(labels[axis]);
      layout.shape.push_back(extents.at(labels[axis]));
      layout.strides.push_back(0);
    }
    if (array.extent(axis) != 1) layout.strides[place] += array.stride(axis);
  }
  return {{array.storage(), array.type(), layout}, distinct};
}

Shape shapeFor(const AxisList& labels, const Extents& extents) {
  Shape shape;
  for (const int label : labels) shape.push_back(extents.at(label));
  return shape;
}

Term summedTo(const Algebra& algebra, const Term& term, const Labels& needed, const Extents& extents) {
  const AxisList kept = term.among(needed);
  if (kept.size() == term.labels.size()) return term;
  return {algebra.reduce(Reduction::sum, term.asMatrices(algebra, {}, kept, term.among(~needed)))
              .reshaped(shapeFor(kept, extents)),
          kept};
}

Term multiplied(const Algebra& algebra, Term left, Term right, const Labels& needed, const Extents& extents,
                const Progress& progress) {
  const Labels shared = setOf(left.labels) & setOf(right.labels);
  left = summedTo(algebra, left, needed | shared, extents);
  right = summedTo(algebra, right, needed | shared, extents);
  const Term& larger =
      left.array.size() >= right.array.size() ? left : right;  // The other is copied if either must be.
  AxisList labels = larger.among(shared & needed);
  const AxisList inner = larger.among(shared & ~needed);
  const AxisList rows = left.among(~shared);
  const AxisList columns = right.among(~shared);
  const Array first = left.asMatrices(algebra, labels, rows, inner);
  const Array second = right.asMatrices(algebra, labels, inner, columns);
  const Array product = inner.empty() ? algebra.map(Binary::multiply, first, second)
                                      : algebra.product(first, second, &progress);
  labels.insert(labels.end(), rows.begin(), rows.end());
  labels.insert(labels.end(), columns.begin(), columns.end());
  return {product.reshaped(shapeFor(labels, extents)), labels};
}

/// `ellipsis` is how many axes "..." stands for. They take the last labels of all that are broadcast.
AxisList labelsOf(std::string_view text, int ellipsis) {
  AxisList labels;
  for (bool seen = false; !text.empty(); text.remove_prefix(1)) {
    if (text.starts_with("...") && !std::exchange(seen, true)) {
      std::ranges::copy(counting(ellipsis, labelCount - ellipsis), std::back_inserter(labels));
      text.remove_prefix(2);
    } else if (isLetter(text[0])) {
      labels.push_back(text[0]);
    } else {
      throw InputError(concerning("subscripts"), "expected letters and one ..., not {}",
                       briefLiteral(std::string(text)));
    }
  }
  return labels;
}

}  // namespace

AxisList counting(int count, int first) {
  AxisList labels(count);
  std::iota(labels.begin(), labels.end(), first);
  return labels;
}

AxisList allBut(const AxisList& axes, int rank) {
  AxisList others = counting(rank);
  std::erase_if(others, [&](int axis) { return std::ranges::count(axes, axis) > 0; });
  return others;
}

AxisList undoing(const AxisList& order) {
  AxisList back(order.size());
  for (int place = 0; const int axis : order) back[axis] = place++;
  return back;
}

Contraction parseSubscripts(const std::string& subscripts, const std::vector<Description>& inputs) {
  std::string text = subscripts;
  std::erase(text, ' ');
  const auto arrow = text.find("->");
  std::string_view rest = std::string_view(text).substr(0, arrow);
  if (std::ranges::count(rest, ',') + 1 != std::ssize(inputs)) {
    throw InputError(concerning("subscripts"), "{} is for {}, not {}", literal(subscripts),
                     counted(std::ranges::count(rest, ',') + 1, "operand"), inputs.size());
  }
  constexpr std::size_t mostOperands = 64;
  if (inputs.size() > mostOperands) throw InputError("takes at most {} operands", mostOperands);
  Contraction contraction;
  std::map<int, int> uses;
  int broadcast = 0;
  for (const Description& input : inputs) {
    const std::string_view own = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(own.size() + 1, rest.size()));
    const int ellipsis = std::max(input.rank() - static_cast<int>(std::ranges::count_if(own, isLetter)), 0);
    const AxisList& labels = contraction.operands.emplace_back(labelsOf(own, ellipsis));
    if (std::ssize(labels) != input.rank())
      throw InputError(concerning("subscripts"), "{} does not fit the shape {}", literal(std::string(own)),
                       shapeText(input.shape()));
    broadcast = std::max(broadcast, ellipsis);
    std::map<int, std::int64_t> extents;
    for (int axis = 0; axis < input.rank(); ++axis) {
      ++uses[labels[axis]];
      if (extents.try_emplace(labels[axis], input.axes[axis].size).first->second != input.axes[axis].size) {
        throw InputError(concerning("subscripts"), "{} takes a diagonal of the shape {}, whose axes differ",
                         literal(std::string(own)), shapeText(input.shape()));
      }
    }
  }
  const std::string output = arrow == std::string::npos ? "..." : text.substr(arrow + 2);
  contraction.output = labelsOf(output, broadcast);
  if (broadcast > 0 && output.find("...") == std::string::npos)
    throw InputError(concerning("subscripts"), "the output needs a ... too");
  for (const auto& [label, count] : uses) {
    if (arrow == std::string::npos && count == 1 && label <= 'z') contraction.output.push_back(label);
  }
  for (const int label : contraction.output) {
    if (!uses.contains(label) || std::ranges::count(contraction.output, label) > 1) {
      throw InputError(concerning("subscripts"), "{} must stand in an operand, and only once in the output",
                       static_cast<char>(label));
    }
  }
  return contraction;
}

Description Contraction::describe(const std::vector<Description>& inputs) const {
  std::vector<Shape> shapes(inputs.size());
  std::ranges::transform(inputs, shapes.begin(), &Description::shape);
  const Extents extents = extentsOf(*this, shapes);
  Description result{.type = DType::boolean};
  std::map<int, Axis> axes;
  for (std::size_t operand = 0; operand < inputs.size(); ++operand) {
    result.type = promote(result.type, inputs[operand].type);
    result.unit = result.unit * inputs[operand].unit;
    for (int axis = 0; axis < inputs[operand].rank(); ++axis) {
      if (shapes[operand][axis] != extents.at(operands[operand][axis])) continue;
      const Axis& own = inputs[operand].axes[axis];
      const auto [known, isNew] = axes.try_emplace(operands[operand][axis], own);
      if (isNew) continue;
      // Subscripts pair axes whatever they are called, so the first name stays.
      const std::string name = known->second.name;
      known->second = paired(known->second, own);
      if (!name.empty()) known->second.name = name;
    }
  }
  result.type = kernelType(result.type);
  for (const int label : output) appendAxis(result, axes.at(label));
  return result;
}

double Contraction::terms(const std::vector<Shape>& shapes) const {
  double count = 1;
  for (const auto& [label, extent] : extentsOf(*this, shapes))
    count *= std::ranges::count(output, label) > 0 ? 1 : static_cast<double>(extent);
  return count;
}

double Contraction::cost(const std::vector<Shape>& shapes) const {
  return shapes.size() == 1 ? static_cast<double>(elementCount(shapes[0]))
                            : orderOf(*this, extentsOf(*this, shapes)).cost;
}

Array Contraction::run(const Algebra& algebra, const std::vector<Array>& arrays,
                       const Progress* progress) const {
  std::vector<Shape> shapes(arrays.size());
  std::ranges::transform(arrays, shapes.begin(), &Array::shape);
  const Extents extents = extentsOf(*this, shapes);
  DType type = DType::boolean;
  for (const Array& array : arrays) type = promote(type, array.type());
  std::vector<Term> terms;
  terms.reserve(arrays.size() + 1);
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    terms.push_back(termOf(algebra.backend.load(arrays[index], kernelType(type), algebra.quiet),
                           operands[index], extents));
  }
  const auto steps = static_cast<double>(arrays.size() - 1);
  for (const auto& [first, second] : orderOf(*this, extents).pairs) {
    std::vector<Labels> all;
    all.reserve(terms.size());
    for (const Term& term : terms) all.push_back(setOf(term.labels));
    const auto done = static_cast<double>(arrays.size() - terms.size());
    const Progress part = progress ? progress->part(done / steps, (done + 1) / steps) : algebra.quiet;
    terms.push_back(multiplied(algebra, terms[first], terms[second],
                               neededAfter(all, first, second, setOf(output)), extents, part));
    for (const std::size_t index : {second, first})
      terms.erase(terms.begin() + static_cast<std::ptrdiff_t>(index));
  }
  const Term result = summedTo(algebra, terms[0], setOf(output), extents);
  AxisList order;
  for (const int label : output) order.push_back(result.axisOf(label));
  return result.array.permuted(order);
}

}  // namespace td
