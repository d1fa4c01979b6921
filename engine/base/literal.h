#pragma once

#include <string>
#include <string_view>

#include "engine/base/value.h"

namespace td {

/// Python source for a value. Whatever text it holds stays text.
std::string literal(const Value& value);
/// The same, cut to a length that suits a message.
std::string briefLiteral(const Value& value);

/// Reads a Python literal without running anything: None, booleans, numbers, strings, tuples, lists and
/// dictionaries. Throws InputError.
Value parseLiteral(std::string_view source);

/// What a person types in a field: a literal, with looser spelling. Words need no quotes, `a, b` is a list,
/// `1:9` a slice and `time=0:1` a dictionary. Blank text is None.
Value parseEntry(std::string_view source);
/// The spelling that parseEntry reads back.
std::string entryText(const Value& value);

}  // namespace td
