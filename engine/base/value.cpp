#include "engine/base/value.h"

#include "engine/base/error.h"
#include "engine/base/literal.h"

namespace td {
namespace {

template <class Type>
const Type& expect(const Value& value, std::string_view expected) {
  if (!value.is<Type>()) throw InputError("expected {}, not {}", expected, briefLiteral(value));
  return std::get<Type>(value.content());
}

template <class Element, class Reader>
std::vector<Element> elementsOf(const Value& value, Reader read) {
  std::vector<Element> elements;
  for (const Value& element : value.list()) elements.push_back((element.*read)());
  return elements;
}

}  // namespace

Value::Value() = default;
Value::Value(bool value) : content_(value) {}
Value::Value(int value) : content_(std::int64_t{value}) {}
Value::Value(std::int64_t value) : content_(value) {}
Value::Value(double value) : content_(value) {}
Value::Value(std::complex<double> value) : content_(value) {}
Value::Value(const char* value) : content_(std::string(value)) {}
Value::Value(std::string value) : content_(std::move(value)) {}
Value::Value(List value) : content_(std::move(value)) {}
Value::Value(Map value) : content_(std::move(value)) {}
Value::Value(Slice value) : content_(std::move(value)) {}
Value::Value(Ellipsis value) : content_(value) {}
Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

bool Value::boolean() const {
  return expect<bool>(*this, "True or False");
}

std::int64_t Value::integer() const {
  return expect<std::int64_t>(*this, "a whole number");
}

double Value::real() const {
  return is<std::int64_t>() ? static_cast<double>(integer()) : expect<double>(*this, "a number");
}

const std::string& Value::text() const {
  return expect<std::string>(*this, "text");
}

const Value::List& Value::list() const {
  return expect<List>(*this, "a list");
}

const Value::Map& Value::map() const {
  return expect<Map>(*this, "a dictionary");
}

const Value::Slice& Value::slice() const {
  return expect<Slice>(*this, "a slice");
}

std::vector<std::int64_t> Value::integers() const {
  return elementsOf<std::int64_t>(*this, &Value::integer);
}

std::vector<double> Value::reals() const {
  return elementsOf<double>(*this, &Value::real);
}

std::vector<std::string> Value::texts() const {
  return elementsOf<std::string>(*this, &Value::text);
}

bool Value::operator==(const Value& other) const {
  return content_ == other.content_;
}

const Value& lookUp(const Value::Map& map, const std::string& key) {
  static const Value& none = *new Value;  // Other threads may go on while the process exits.
  const auto entry = map.find(key);
  return entry == map.end() ? none : entry->second;
}

}  // namespace td
