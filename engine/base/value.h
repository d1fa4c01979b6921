#pragma once

#include <complex>
#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace td {

/// A parameter, option or attribute: the plain data that a Python literal can spell.
class Value {
 public:
  using List = std::vector<Value>;
  using Map = std::map<std::string, Value>;
  struct Ellipsis {
    bool operator==(const Ellipsis&) const = default;
  };
  struct Slice {
    List bounds;  ///< Start, stop and step, each of which may be None.
    bool operator==(const Slice&) const = default;
  };
  using Variant = std::variant<std::monostate, bool, std::int64_t, double, std::complex<double>, std::string,
                               List, Map, Slice, Ellipsis>;

  // Implicit, so that declarations read like the literals that they stand for. Defined out of line,
  // since a recursive variant is slow to compile.
  Value();
  Value(bool value);
  Value(int value);
  Value(std::int64_t value);
  Value(double value);
  Value(std::complex<double> value);
  Value(const char* value);
  Value(std::string value);
  Value(List value);
  Value(Map value);
  Value(Slice value);
  Value(Ellipsis value);
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  template <class Element>
  static Value listOf(const std::vector<Element>& elements) {
    return List(elements.begin(), elements.end());
  }

  template <class Type>
  bool is() const {
    return std::holds_alternative<Type>(content_);
  }
  bool isNone() const { return is<std::monostate>(); }
  bool isNumber() const { return is<std::int64_t>() || is<double>(); }

  /// Each throws InputError if the value is of another type. An integer is also a real.
  bool boolean() const;
  std::int64_t integer() const;
  double real() const;
  const std::string& text() const;
  const List& list() const;
  const Map& map() const;
  const Slice& slice() const;
  std::vector<std::int64_t> integers() const;
  std::vector<double> reals() const;
  std::vector<std::string> texts() const;

  const Variant& content() const { return content_; }
  bool operator==(const Value& other) const;

 private:
  Variant content_;
};

/// The entry for `key`, or None.
const Value& lookUp(const Value::Map& map, const std::string& key);

}  // namespace td
