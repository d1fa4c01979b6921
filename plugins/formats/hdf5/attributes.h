#pragma once

#include "plugins/formats/hdf5/library.h"

namespace td::hdf5 {

// An attribute that is absent or of another type gives nothing. Where several names are given, the first
// that is there counts.

using Names = std::initializer_list<const char*>;

std::vector<std::string> textsAttribute(hid_t object, const char* name);
std::string textAttribute(hid_t object, Names names);
std::vector<double> realsAttribute(hid_t object, const char* name);
/// Also reads a number that was saved as text.
std::optional<double> realAttribute(hid_t object, Names names);

/// The strings of a dataset, or none if it holds something else.
std::vector<std::string> textsOfDataset(hid_t dataset);

void writeAttribute(hid_t object, const char* name, const std::string& text);
void writeAttribute(hid_t object, const char* name, double value);
/// UTF-8 of any length.
Handle textType();

}  // namespace td::hdf5
