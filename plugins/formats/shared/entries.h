#pragma once

#include "engine/io/file_format.h"
#include "plugins/formats/shared/limits.h"

namespace td {

FileEntry unreadableEntry(std::string key, std::string problem, std::string remedy = {});
/// Text is no loss to someone who opens an array, so it is named only when it is asked for.
FileEntry textEntry(std::string key);

/// What `describe` gives under `key`, or an entry that keeps its failure from stopping the others.
FileEntry entryOrProblem(const std::string& key, const std::function<FileEntry()>& describe);

/// An entry whose elements are read all at once, on first use. `load` gives them packed, in `stored` shape.
FileEntry entryLoadedWhole(const Shape& stored, DType type, std::function<Array(const Progress&)> load);

/// Column-major data are row-major data with their axes in the opposite order.
Array withAxesReversed(const Array& array);

/// "outer/inner", or whichever of them is not empty.
std::string nestedKey(const std::string& outer, const std::string& inner);

/// Axes, unit and attributes as a Python literal, for formats that have no place of their own for all of
/// them. Empty if there is nothing to tell but the shape, unless `always`.
std::string descriptionText(const Description& description, bool always = false);
/// Puts such text back on an entry. If another program has changed the shape since, that is only a warning.
void restoreDescription(FileEntry& entry, std::string_view text);
/// Whether that text was written before any of the rows, and so leaves their number open.
bool isOfRecording(std::string_view text);

}  // namespace td
