#include <algorithm>

#include "engine/base/literal.h"
#include "engine/base/text.h"
#include "plugins/formats/samples/samples.h"
#include "plugins/formats/shared/characters.h"

namespace td::samples {
namespace {

/// Extensions by which radio programs state the type.
const std::map<std::string, std::string> impliedTypes{
    {".cf32", "complex64"}, {".cfile", "complex64"}, {".cf64", "complex128"}, {".cs16", "ci16"},
    {".cs8", "ci8"},        {".cu8", "cu8"},         {".f32", "float32"},     {".f64", "float64"}};

SampleType sampleTypeNamed(const std::string& name) {
  if (const auto type = sigmfType(name)) return *type;
  if (const auto packing = packingOfCode(name)) return {*packing};
  try {
    return {{typeNamed(name)}};
  } catch (const InputError&) {
    throw InputError(concerning("dtype"),
                     R"({} is not a type such as "int16", ">f4" or, for I and Q, "ci16_le")",
                     briefLiteral(name));
  }
}

/// `given`, with the extent that it leaves open as large as `available` samples allow.
Shape settledShape(const Value& given, std::int64_t available) {
  Shape shape = given.isNone() ? Shape{-1} : given.integers();
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = available / std::max<std::int64_t>(elementCount(shape), 1);
  }
  if (elementCount(shape) > available) {
    throw FileError("the file is cut off: the shape {} needs {} samples, and {} are there", shapeText(shape),
                    elementCount(shape), available);
  }
  return shape;
}

std::vector<FileEntry> readRaw(const std::filesystem::path& path, const Arguments& options,
                               const Progress& /*progress*/) {
  const auto implied = impliedTypes.find(lowerCase(path.extension().string()));
  if (options.at("dtype").isNone() && implied == impliedTypes.end()) {
    throw FileError(
        settledBy("dtype"),
        R"(nothing tells its format; if it holds raw samples, give dtype=, such as "int16" or "complex64")");
  }
  const std::string name = options.at("dtype").isNone() ? implied->second : options.at("dtype").text();
  SampleType type = sampleTypeNamed(name);
  if (!options.at("byteorder").isNone()) type.packing.bigEndian = options.at("byteorder") == "big";
  type.packing.offset = options.at("offset").integer();

  const auto file = std::make_shared<InputFile>(path);
  const std::int64_t bytes = file->size() - type.packing.offset;
  if (bytes < type.bytes())
    throw FileError("it has {}, so no sample follows offset {}", counted(file->size(), "byte"),
                    type.packing.offset);
  const Value& givenShape = options.at("shape");
  const Shape shape = withContext("shape", [&] { return settledShape(givenShape, bytes / type.bytes()); });
  FileEntry entry = sampleEntry(bytesOf(file), type, shape, options);
  if (const std::int64_t rest = bytes - elementCount(shape) * type.bytes(); rest > 0 && !file->isGrowing())
    entry.warnings.push_back(
        {Code::leftOut, fmt::format("the end of the file, {}, was not read; check dtype, shape and offset",
                                    counted(rest, "byte"))});
  entry.guessed =
      overlaid(entry.guessed, {{"dtype", name}, {"byteorder", type.packing.bigEndian ? "big" : "little"}});
  std::erase_if(entry.guessed, [&](const auto& option) { return !options.at(option.first).isNone(); });

  Description description = entry.tensor.description();
  // As many frames as there are, of a few interleaved channels.
  if (shape.size() == 2 && givenShape.list()[0] == -1 && shape[1] <= 64)
    std::tie(description.axes[0].name, description.axes[1].name) = std::pair("time", "channel");
  if (!options.at("carrier").isNone()) description.attributes["carrier"] = options.at("carrier").real();
  entry.tensor = Tensor(entry.tensor.array(), description);
  return {entry};
}

}  // namespace

FileFormat rawFormat() {
  using enum ParameterType;
  FileFormat format{
      .name = "Raw samples",
      .extensions = {".raw", ".bin", ".iq", ".pcm", ".dat"},
      .options = {{"dtype",
                   "Sample type",
                   any,
                   "As NumPy spells it, such as int16, or as SigMF does, such as ci16_le.",
                   {},
                   {"int8", "uint8", "int16", "uint16", "int32", "float32", "float64", "complex64",
                    "complex128", "cu8", "ci8", "ci16_le"}},
                  {"byteorder",
                   "Byte order",
                   choice,
                   "Little, unless the type says otherwise.",
                   {},
                   {"little", "big"}},
                  {"offset", "Skip bytes", integer, "Bytes to pass over at the start.", 0, {}, 0},
                  {"shape",
                   "Shape",
                   integers,
                   "In row-major order. One extent may be -1, for what fits.",
                   {},
                   {},
                   -1},
                  {"carrier", "Carrier", real, "The centre frequency of a complex recording, in hertz."}},
      .read = readRaw,
      .growth = Growth::bySamples,
      .likeness = [](std::string_view opening) {
        return looksLikeText(opening) ? Likeness::none : Likeness::possible;
      }};
  for (const auto& [extension, type] : impliedTypes) format.extensions.push_back(extension);
  std::ranges::copy(scalingOptions(), std::back_inserter(format.options));
  return format;
}

}  // namespace td::samples
