#include <array>

#include "app/python/native/bindings.h"
#include "engine/device/device.h"
#include "engine/operation/execution.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

/// Arrays cross by the buffer protocol, which NumPy 1 and 2 share.
template <class Byte>
py::buffer_info bufferOf(const BasicArray<Byte>& array) {
  // The struct module's codes, in the order of DType.
  constexpr std::array codes{"?", "b", "h", "i", "l", "B", "H", "I", "L", "e", "f", "d", "Zf", "Zd"};
  Shape strides = array.layout().strides;
  for (std::int64_t& stride : strides) stride *= sizeOf(array.type());
  return {const_cast<std::byte*>(array.data()),
          sizeOf(array.type()),
          codes.at(static_cast<std::size_t>(array.type())),
          array.rank(),
          array.shape(),
          strides,
          std::is_const_v<Byte>};
}

/// A view of the caller's memory, which must be aligned, in native byte order, and outlive it.
Array borrowedArray(const py::buffer_info& buffer, DType type) {
  Layout layout{buffer.shape, buffer.strides};
  std::int64_t span = 1;
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    layout.strides[axis] /= sizeOf(type);
    const std::int64_t reach = std::max<std::int64_t>(layout.shape[axis] - 1, 0) * layout.strides[axis];
    layout.offset -= std::min<std::int64_t>(reach, 0);
    span += std::abs(reach);
  }
  std::byte* lowest = static_cast<std::byte*>(buffer.ptr) - layout.offset * sizeOf(type);
  return {std::make_shared<Storage>(Storage{.bytes = span * sizeOf(type), .memory = lowest}), type, layout};
}

/// The values for their new owner to write, who must drop the tensor. They are copied if anything else shares
/// them.
MutableArray surrendered(const Tensor& tensor) {
  const Array& array = tensor.array();
  const bool alone = array.storage().use_count() == 1 && array.storage()->owner.use_count() == 1 &&
                     array.storage()->device == hostDevice && array.layout().isPacked();
  return alone ? MutableArray(array.storage(), array.type(), array.layout())
               : packedCopy(onHost(array), array.type());
}

Tensor copied(const Tensor& tensor, const std::vector<Axis>& axes, const std::string& unit,
              const Value::Map& attributes) {
  const Description description{tensor.array().type(), axes, Unit(unit), attributes};
  return {packedCopy(onHost(tensor.array()), description.type), description};
}

}  // namespace

Tensor borrowedTensor(const py::buffer& array, const std::string& type) {
  return Tensor(borrowedArray(array.request(), typeNamed(type)));
}

void bindTensors(py::module_& module) {
  py::class_<Array>(module, "Buffer", py::buffer_protocol()).def_buffer(bufferOf<const std::byte>);
  py::class_<MutableArray>(module, "WritableBuffer", py::buffer_protocol()).def_buffer(bufferOf<std::byte>);

  py::class_<Axis>(module, "Axis")
      .def(py::init(&Axis::fromMap))
      .def("to_dict", &Axis::toMap)
      .def_readonly("name", &Axis::name)
      .def_readonly("size", &Axis::size)
      .def_property_readonly("unit", [](const Axis& axis) { return axis.unit.text(); })
      .def_property_readonly("start",
                             [](const Axis& axis) { return axis.size > 0 ? axis.coordinate(0) : axis.base; })
      .def_property_readonly("step",
                             [](const Axis& axis) { return axis.isEven() ? Value(axis.spacing) : Value(); })
      .def_property_readonly(
          "labels", [](const Axis& axis) { return axis.labels ? std::optional(*axis.labels) : std::nullopt; })
      .def_property_readonly("units",
                             [](const Axis& axis) { return axis.units ? axis.toMap().at("units") : Value(); })
      .def("coordinates", [](const Axis& axis) { return arrayOf(axis.coordinates()); })
      .def("has_coordinates_of", &Axis::hasCoordinatesOf)
      .def("summary", py::overload_cast<const Axis&>(summaryText));

  py::class_<Description>(module, "Description")
      .def(py::init([](const std::vector<Axis>& axes) { return Description{.axes = axes}; }))
      .def_property_readonly("shape", &Description::shape)
      .def_property_readonly("dtype", [](const Description& description) { return nameOf(description.type); })
      .def_property_readonly("unit", [](const Description& description) { return description.unit.text(); })
      .def_readonly("attrs", &Description::attributes)
      .def_readonly("is_opaque", &Description::isOpaque)
      .def_readonly("device", &Description::device)
      .def_readonly("axes", &Description::axes, py::return_value_policy::copy)
      .def("axis_index", &Description::axisIndex)
      .def("summary", py::overload_cast<const Description&>(summaryText));

  py::class_<Tensor>(module, "Tensor")
      .def_property_readonly("description", &Tensor::description)
      .def_property_readonly("is_in_file", [](const Tensor& tensor) { return tensor.array().isInFile(); })
      .def_property_readonly("plain_size",
                             [](const Tensor& tensor) {
                               const Array& array = tensor.array();
                               return array.storage()->owner && array.storage()->device == hostDevice &&
                                              !tensor.detail()
                                          ? array.size()
                                          : -1;
                             })
      .def(
          "computed",
          [](const Tensor& tensor) {
            return interruptibly([&](const Progress& progress) {
              return Tensor(onHost(tensor.array(), progress), tensor.description());
            });
          },
          WithoutGil())
      .def("surrender", surrendered, WithoutGil())
      .def("copied", copied, WithoutGil())
      .def(
          "to", [](const Tensor& tensor, const std::string& device) { return movedTo(tensor, device); },
          WithoutGil())
      .def(
          "buffer",
          [](const Tensor& tensor) {
            return interruptibly([&](const Progress& progress) { return onHost(tensor.array(), progress); });
          },
          WithoutGil());

  module.def("borrow", borrowedTensor, py::keep_alive<0, 1>());
}

}  // namespace td
