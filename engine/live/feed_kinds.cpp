#include "engine/live/feed_kinds.h"

#include <algorithm>
#include <cmath>

#include "engine/base/literal.h"
#include "engine/base/memory.h"
#include "engine/live/sound.h"
#include "engine/tensor/units/conversion.h"

namespace td {
namespace {

Parameter lengthOfWindow(Value fallback, const char* description) {
  return {.name = "seconds",
          .label = "Keep the last",
          .type = ParameterType::positiveReal,
          .description = description,
          .fallback = std::move(fallback),
          .quantity = Quantity::duration};
}

Parameter sampleRate(const char* description) {
  return {.name = "fs",
          .label = "Sample rate",
          .type = ParameterType::positiveReal,
          .description = description,
          .quantity = Quantity::rate};
}

constexpr std::int64_t mostFeedChannels = 1 << 16;

Parameters listenParameters(const Arguments& /*given*/) {
  Value::List inputs = Value::listOf(knownSoundInputs()).list();
  inputs.emplace_back(simulatedInput);
  return {{"source",
           "Input",
           ParameterType::any,
           "The name of a sound input, or a part of it. By default the system's.",
           {},
           inputs},
          lengthOfWindow(10, "In seconds."),
          sampleRate("By default 48 kHz, where the device has that."),
          {"channels",
           "Channels",
           ParameterType::integer,
           "By default all of a card's, and one of a sound server's.",
           {},
           {},
           1,
           1024}};
}

std::shared_ptr<Feed> newListener(const Arguments& arguments) {
  const Value& channels = arguments.at("channels");
  if (const Value& source = arguments.at("source"); !source.isNone())
    withParameter("source", [&] { source.text(); });
  return std::make_shared<Feed>(
      describeWindow(rateIn(arguments, 48000), channels.isNone() ? 1 : channels.integer(),
                     arguments.at("seconds"), DType::float32),
      [arguments](Feed& feed) { return openSoundInput(feed, arguments); });
}

/// A file that is away must not keep its workspace from opening, so its options are checked as it is read.
Parameters followParameters(const Arguments& given) {
  Parameters all{{"path", "File", ParameterType::path, "The file that is being written."},
                 lengthOfWindow({}, "In seconds. By default all of it.")};
  Arguments options = given;
  options.erase("path");
  options.erase("seconds");
  try {
    std::ranges::copy(openParameters(formatFor(lookUp(given, "path").text(), options)),
                      std::back_inserter(all));
  } catch (const FileError&) {
    options.erase("fs");
    all.push_back(sampleRate("In hertz."));
  }
  for (const auto& [name, value] : options) {
    if (std::ranges::count(all, name, &Parameter::name) == 0)
      all.push_back({name, name, ParameterType::any, {}});
  }
  return all;
}

std::shared_ptr<Feed> newFollower(const Arguments& arguments) {
  if (!arguments.at("seconds").isNone()) secondsIn(arguments.at("seconds"));
  return std::make_shared<Feed>(Description::opaque(),
                                [arguments](Feed&) { return openFollowedFile(arguments); });
}

Parameters pushParameters(const Arguments& /*given*/) {
  using enum ParameterType;
  return {sampleRate("In hertz."),
          {"channels", "Channels", integer, "The columns of each block.", 1, {}, 1, mostFeedChannels},
          lengthOfWindow(10, "In seconds."),
          {"unit", "Unit", text, "The unit of the values.", ""},
          {"dtype", "Type", text, "As NumPy spells it.", "float32"},
          {.name = "carrier",
           .label = "Carrier",
           .type = real,
           .description = "The centre frequency of complex samples.",
           .quantity = Quantity::rate}};
}

std::shared_ptr<Feed> newPushed(const Arguments& arguments) {
  if (arguments.at("fs").isNone()) throw InputError(concerning("fs"), "give the sample rate");
  const DType type = withParameter("dtype", [&] { return typeNamed(arguments.at("dtype").text()); });
  Description whole =
      describeWindow(rateIn(arguments, 0), arguments.at("channels").integer(), arguments.at("seconds"), type);
  whole.unit = Unit(arguments.at("unit").text());
  if (const Value& carrier = arguments.at("carrier"); !carrier.isNone()) {
    if (!isComplex(type)) throw InputError(concerning("carrier"), "is for complex samples");
    whole.attributes["carrier"] = withParameter("carrier", [&] { return numberIn(carrier, Unit("Hz")); });
  }
  return std::make_shared<Feed>(whole, nullptr);
}

double positiveIn(const char* name, const Value& value, const char* unit) {
  const double number = withParameter(name, [&] { return numberIn(value, Unit(unit)); });
  if (!std::isnormal(number) || number < 0)
    throw InputError(concerning(name), "must be above 0, not {}", number);
  return number;
}

}  // namespace

const FeedKind& feedKindNamed(const std::string& name) {
  static constexpr std::array<FeedKind, 3> kinds{
      {{"listen", "Sound input", "sound", listenParameters, newListener},
       {"follow", "Followed file", "followed", followParameters, newFollower},
       {"feed", "Feed", "feed", pushParameters, newPushed}}};
  const auto* const found = std::ranges::find(kinds, name, &FeedKind::name);
  if (found == kinds.end()) throw InputError("there is no live source {}", briefLiteral(name));
  return *found;
}

double rateIn(const Arguments& arguments, double otherwise) {
  return arguments.at("fs").isNone() ? otherwise : positiveIn("fs", arguments.at("fs"), "Hz");
}

double secondsIn(const Value& seconds) {
  return positiveIn("seconds", seconds, "s");
}

Description describeWindow(double rate, std::int64_t channels, const Value& seconds, DType type) {
  // A buffer is half as long again as its window, and there are two while one takes over.
  constexpr double windowsHeld = 3;
  const double length = std::max(std::round(rate * secondsIn(seconds)), 1.0);
  withParameter("seconds", [&] {
    requireWithinMemoryLimit(windowsHeld * length * static_cast<double>(channels * sizeOf(type)));
  });
  const auto size = static_cast<std::int64_t>(length);
  Description whole{
      .type = type,
      .axes = {{.name = "time", .size = size, .unit = Unit("s"), .spacing = 1 / rate, .first = -size}}};
  if (channels > 1) whole.axes.push_back({.name = "channel", .size = channels});
  return whole;
}

}  // namespace td
