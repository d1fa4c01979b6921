#pragma once

// Markup that a browser and Qt's rich text both read. All text goes through `escaped`.

#include "engine/views/texts.h"

namespace td {

std::string escaped(std::string_view text);

/// `<tag>text</tag>`, in which line breaks are kept.
std::string element(std::string_view tag, std::string_view text, std::string_view style = {});

/// Numbers, set to the right, with the remark beneath.
std::string numberTable(const TextTable& table);

/// A table across the page. The cells of `rows` are markup, and the columns have a heading and a percentage.
std::string wideTable(const std::vector<std::pair<std::string, int>>& columns,
                      const std::vector<std::vector<std::string>>& rows);

}  // namespace td
