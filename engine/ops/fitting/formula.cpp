#include "engine/ops/fitting/formula.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <numbers>

#include "engine/base/error.h"
#include "engine/base/literal.h"
#include "engine/base/text.h"

namespace td {

class Formula::Parser {
 public:
  Parser(Formula& formula, const std::string& text, bool isOwn)
      : formula_(formula), text_(text), isOwn_(isOwn) {
    constexpr std::size_t longest = 10'000;
    if (text.size() > longest) throw InputError("a formula has at most {} characters", longest);
    if (!(takes("y") && takes("="))) place_ = 0;
    sum();
    if (!atEnd()) fail("expected an operator, such as *");
  }

 private:
  bool atEnd() {
    place_ = std::min(text_.find_first_not_of(" \t\r\n", place_), text_.size());
    return place_ == text_.size();
  }

  bool takes(std::string_view token) {
    if (atEnd() || !std::string_view(text_).substr(place_).starts_with(token)) return false;
    place_ += token.size();
    return true;
  }

  [[noreturn]] void fail(const std::string& reason) const {
    constexpr std::size_t shown = 30;
    // Not within a character of several bytes.
    const auto whole = [&](std::size_t place) {
      while (place < text_.size() && (text_[place] & 0xC0) == 0x80) ++place;
      return std::min(place, text_.size());
    };
    const std::size_t from = whole(place_ - std::min(place_, shown));
    throw InputError("{}, at character {}: {}▸{}", reason, place_ + 1, text_.substr(from, place_ - from),
                     text_.substr(place_, whole(place_ + shown) - place_));
  }

  int add(Node node) {
    std::vector<Node>& nodes = formula_.nodes_;
    for (const int operand : {node.first, node.second}) {
      if (node.rule <= Rule::parameter || operand < 0) continue;
      node.hasVariable |= nodes[operand].hasVariable;
      node.hasParameter |= nodes[operand].hasParameter;
    }
    nodes.push_back(node);
    return static_cast<int>(nodes.size()) - 1;
  }

  int sum() {
    for (int left = product();;) {
      const bool adds = takes("+");
      if (!adds && !takesMinus()) return left;
      left = add({adds ? Rule::add : Rule::subtract, left, product()});
    }
  }

  int product() {
    for (int left = signedPower();;) {
      const bool multiplies = takes("*");
      if (!multiplies && !takes("/")) return left;
      left = add({multiplies ? Rule::multiply : Rule::divide, left, signedPower()});
    }
  }

  bool takesMinus() { return takes("-") || takes("−"); }

  /// As in Python, -x**2 is -(x**2), and 2**-x is allowed.
  int signedPower() {
    constexpr int deepest = 100;
    if (++depth_ > deepest) fail("it is nested too deeply");
    const int node =
        takesMinus() ? add({Rule::negate, signedPower()}) : (takes("+") ? signedPower() : power());
    --depth_;
    return node;
  }

  int power() {
    const int base = atom();
    if (!takes("**") && !takes("^")) return base;
    const int exponent = signedPower();
    const Node& last = formula_.nodes_[exponent];
    return last.rule == Rule::number && last.number == 2 ? add({Rule::square, base})
                                                         : add({Rule::power, base, exponent});
  }

  /// The bracket that closes the one that it has taken, if it has.
  const char* opens() { return takes("(") ? ")" : (takes("[") ? "]" : nullptr); }

  int closed(int node, const char* bracket) {
    if (!takes(bracket)) fail(std::string("expected ") + bracket);
    return node;
  }

  int atom() {
    if (const char* bracket = opens()) return closed(sum(), bracket);
    const std::size_t start = place_;
    if (isDigit(text_[start]) || text_[start] == '.') {
      double number = 0;
      const auto [end, error] = std::from_chars(&text_[start], text_.data() + text_.size(), number);
      if (error != std::errc()) fail("that is no number");
      place_ = end - text_.data();
      return add({.rule = Rule::number, .number = number});
    }
    while (isLetter(text_[place_]) || isDigit(text_[place_]) || text_[place_] == '_') ++place_;
    if (place_ == start) fail("expected a number, a name or a bracket");
    const std::string name = text_.substr(start, place_ - start);
    const char* bracket = opens();
    const std::optional<Rule> function = functionNamed(name);
    if (!bracket && !function) return named(name);
    if (!bracket) fail(name + " needs brackets");
    if (!function) {
      place_ = start;
      fail(fmt::format("there is no function {}; the functions are {}", literal(name), functionNames()));
    }
    const int argument = sum();
    return closed(add({*function, argument, *function == Rule::voigt && takes(",") ? sum() : -1}), bracket);
  }

  static const std::map<std::string, Rule>& functions() {
    using enum Rule;
    static const std::map<std::string, Rule> all{
        {"exp", exp},     {"log", log},       {"ln", log},      {"log10", log10},   {"sqrt", sqrt},
        {"abs", abs},     {"sin", sin},       {"cos", cos},     {"tan", tan},       {"arcsin", arcsin},
        {"asin", arcsin}, {"arccos", arccos}, {"acos", arccos}, {"arctan", arctan}, {"atan", arctan},
        {"sinh", sinh},   {"cosh", cosh},     {"tanh", tanh},   {"erf", erf}};
    return all;
  }

  static std::string functionNames() {
    std::vector<std::string> names;
    for (const auto& [name, rule] : functions()) names.push_back(name);
    return join(names, " ");
  }

  std::optional<Rule> functionNamed(const std::string& name) const {
    if (isOwn_ && (name == "bell" || name == "voigt")) return name == "bell" ? Rule::bell : Rule::voigt;
    return functions().contains(name) ? std::optional(functions().at(name)) : std::nullopt;
  }

  /// Each variable and parameter has one node.
  int named(const std::string& name) {
    if (known_.contains(name)) return known_.at(name);
    const std::vector<std::string>& variables = formula_.variables_;
    if (const auto found = std::ranges::find(variables, name); found != variables.end())
      return known_[name] = add({.rule = Rule::variable,
                                 .first = static_cast<int>(found - variables.begin()),
                                 .hasVariable = true});
    if (name == "pi") return add({.rule = Rule::number, .number = std::numbers::pi});
    constexpr std::size_t mostParameters = 200;
    if (formula_.parameters_.size() == mostParameters)
      fail(fmt::format("there are over {} parameters", mostParameters));
    formula_.parameters_.push_back(name);
    return known_[name] = add({.rule = Rule::parameter,
                               .first = static_cast<int>(formula_.parameters_.size()) - 1,
                               .hasParameter = true});
  }

  Formula& formula_;
  const std::string& text_;
  bool isOwn_;
  std::size_t place_ = 0;
  int depth_ = 0;
  std::map<std::string, int> known_;
};

Formula::Formula(const std::string& text, std::vector<std::string> variables, bool isOwn)
    : variables_(std::move(variables)) {
  const Parser parser(*this, text, isOwn);
}

}  // namespace td
