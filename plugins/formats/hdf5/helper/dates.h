#pragma once

#include <optional>
#include <string_view>

namespace td::hdf5 {

/// The seconds since 1970 at the date in one of CF's units of time, such as "1992-10-8 15:15:42.5 -6:00".
/// Nothing for other text, or for a model's calendar, whose days are not real ones.
std::optional<double> secondsAtDate(std::string_view date, std::string_view calendar);

}  // namespace td::hdf5
