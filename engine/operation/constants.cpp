#include "engine/operation/constants.h"

#include <utility>

#include "engine/tensor/host_copy.h"
#include "engine/tensor/kind.h"
#include "engine/tensor/units/conversion.h"

namespace td {
namespace {

template <class Element>
Tensor scalar(Element value, DType stored, DType wanted) {
  const MutableArray array = allocateOnHost({}, stored);
  *array.data<Element>() = value;
  Description description{.type = wanted};
  Kind::factor().writeTo(description);
  return {stored == wanted ? array : packedCopy(array, wanted), std::move(description)};
}

/// One coordinate or several. Texts may have units, and the first of those is the axis's.
Axis axisOfPlaces(const Value& places) {
  std::vector<double> coordinates;
  Unit unit;
  for (const Value& place : places.is<Value::List>() ? places.list() : Value::List{places}) {
    if (coordinates.empty() && place.is<std::string>()) unit = Amount::parse(place.text()).unit;
    coordinates.push_back(numberIn(place, unit));
  }
  return Axis::withCoordinates({}, coordinates, unit);
}

}  // namespace

Tensor numberConstant(const Value& number, const std::vector<Description>& others) {
  if (number.is<std::string>()) {
    const Amount amount = Amount::parse(number.text());
    const Tensor plain = numberConstant(amount.number, others);
    return amount.unit.empty() ? plain
                               : Tensor(plain.array(), {.type = plain.array().type(), .unit = amount.unit});
  }
  DType common = DType::boolean;
  for (const Description& other : others) common = promote(common, other.type);
  common = kernelType(common);
  if (number.is<bool>()) return scalar(number.boolean(), DType::boolean, DType::boolean);
  if (number.is<std::complex<double>>())
    return scalar(std::get<std::complex<double>>(number.content()), DType::complex128, complexType(common));
  if (!number.is<std::int64_t>() || common == fractionalType(common))
    return scalar(number.real(), DType::float64, realType(fractionalType(common)));
  const bool narrow = common == DType::int32 && std::in_range<std::int32_t>(number.integer());
  return scalar(number.integer(), DType::int64, narrow ? DType::int32 : DType::int64);
}

Tensor axisConstant(const Value& axis) {
  const Axis along = axis.is<Value::Map>() ? Axis::fromMap(axis.map()) : axisOfPlaces(axis);
  if (along.size == 0) throw InputError("there are no coordinates");
  return {arrayOf({0}).broadcastTo({along.size}), {.axes = {along}}};
}

}  // namespace td
