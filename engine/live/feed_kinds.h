// The three sources of live steps.
#pragma once

#include <array>

#include "engine/live/feed.h"

namespace td {

struct FeedKind {
  const char* name;  ///< That of the workspace's method.
  const char* title;
  const char* stepName;
  Parameters (*parameters)(const Arguments& given);
  /// It touches no device and no file. Its arguments are bound. Throws InputError.
  std::shared_ptr<Feed> (*create)(const Arguments& arguments);
};

/// Throws InputError.
const FeedKind& feedKindNamed(const std::string& name);

/// The sound input that needs no hardware: a hum, a wandering whistle and some noise.
inline constexpr const char* simulatedInput = "simulated";

std::unique_ptr<Inlet> openSoundInput(Feed& feed, const Arguments& arguments);
std::unique_ptr<Inlet> openFollowedFile(const Arguments& arguments);

/// The last `seconds` of time × channel, or of time alone for one channel. Throws InputError if they do not
/// fit in memory.
Description describeWindow(double rate, std::int64_t channels, const Value& seconds, DType type);
/// Of the two that may be given as text with a unit. A rate of None is `otherwise`.
double rateIn(const Arguments& arguments, double otherwise);
double secondsIn(const Value& seconds);

}  // namespace td
