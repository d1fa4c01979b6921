#include "plugins/formats/hdf5/attributes.h"

#include <functional>

#include "engine/base/memory.h"
#include "engine/base/text.h"
#include "plugins/formats/shared/characters.h"

namespace td::hdf5 {
namespace {

std::vector<std::string> readTexts(hid_t type, hid_t space, const std::function<herr_t(hid_t, void*)>& read) {
  if (H5Tget_class(type) != H5T_STRING) return {};
  const std::int64_t count = elementCount(shapeOfSpace(space));
  const auto width = static_cast<std::int64_t>(H5Tget_size(type));
  if (count == 0) return {};
  const Reservation memory(elementCount({count, width + bytesFor<std::string>(1)}));
  const Buffer stored(count * width);
  checked(read(type, stored.data()));
  const bool variable = H5Tis_variable_str(type) > 0;
  std::vector<std::string> texts;
  for (std::int64_t index = 0; index < count; ++index) {
    char* pointer = variable ? stored.data<char*>()[index] : stored.data<char>() + index * width;
    const std::string_view text = variable ? (pointer ? pointer : "") : std::string_view(pointer, width);
    texts.push_back(validText(trimmed(text.substr(0, text.find('\0')))));
    if (variable) H5free_memory(pointer);
  }
  return texts;
}

void write(hid_t object, const char* name, hid_t type, const void* value) {
  const Handle attribute(
      H5Acreate2(object, name, type, Handle(H5Screate(H5S_SCALAR)), H5P_DEFAULT, H5P_DEFAULT));
  checked(H5Awrite(attribute, type, value));
}

}  // namespace

std::vector<std::string> textsAttribute(hid_t object, const char* name) {
  if (H5Aexists(object, name) <= 0) return {};
  const Handle attribute(H5Aopen(object, name, H5P_DEFAULT));
  return readTexts(Handle(H5Aget_type(attribute)), Handle(H5Aget_space(attribute)),
                   [&](hid_t type, void* texts) { return H5Aread(attribute, type, texts); });
}

std::string textAttribute(hid_t object, Names names) {
  for (const char* name : names) {
    if (const auto texts = textsAttribute(object, name); texts.size() == 1) return texts[0];
  }
  return "";
}

std::vector<double> realsAttribute(hid_t object, const char* name) {
  if (H5Aexists(object, name) <= 0) return {};
  const Handle attribute(H5Aopen(object, name, H5P_DEFAULT));
  const H5T_class_t kind = H5Tget_class(Handle(H5Aget_type(attribute)));
  if (kind != H5T_INTEGER && kind != H5T_FLOAT) return {};
  const std::int64_t count = elementCount(shapeOfSpace(Handle(H5Aget_space(attribute))));
  const Reservation memory(byteCount({count}, DType::float64));
  std::vector<double> values(count);
  if (count > 0) checked(H5Aread(attribute, H5T_NATIVE_DOUBLE, values.data()));
  return values;
}

std::optional<double> realAttribute(hid_t object, Names names) {
  for (const char* name : names) {
    if (const auto values = realsAttribute(object, name); values.size() == 1) return values[0];
  }
  return realFrom(textAttribute(object, names));
}

std::vector<std::string> textsOfDataset(hid_t dataset) {
  return readTexts(Handle(H5Dget_type(dataset)), Handle(H5Dget_space(dataset)), [&](hid_t type, void* texts) {
    return H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, texts);
  });
}

Handle textType() {
  Handle type(H5Tcopy(H5T_C_S1));
  checked(H5Tset_size(type, H5T_VARIABLE));
  checked(H5Tset_cset(type, H5T_CSET_UTF8));
  return type;
}

void writeAttribute(hid_t object, const char* name, const std::string& text) {
  const char* pointer = text.c_str();
  if (!text.empty()) write(object, name, textType(), static_cast<const void*>(&pointer));
}

void writeAttribute(hid_t object, const char* name, double value) {
  write(object, name, H5T_NATIVE_DOUBLE, &value);
}

}  // namespace td::hdf5
