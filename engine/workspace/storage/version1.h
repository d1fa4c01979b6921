#pragma once

// Version 1 of the format left out each argument that was at its default. This supplies the defaults of that
// time, and so must never follow today's.

#include "engine/workspace/document.h"

namespace td::version1 {

/// A manifest of version 1 as one of version 2, with each default that was a plain value. Its steps are
/// marked as `fromVersion1`, since other defaults depended on the data.
Value upgraded(const Value& manifest);

/// The defaults that the format of this name had.
Arguments readingDefaults(const std::string& format);

/// Whether `name` is one of `names`, which have blanks between them.
bool isAmong(const std::string& name, std::string_view names);

/// Gives `step` the `former` default of a parameter, with a caution that names its `fault`.
void keep(Step& step, const std::string& parameter, const Value& former, std::string_view fault);

/// A file step, read as version 1 read it.
Step read(Step step, const Progress& progress);

/// `step` with what version 1 chose for these inputs, where today's choice is another, and with a caution
/// about each. Any other step comes back as it is.
Step migrated(Step step, const std::vector<Description>& inputs);

/// The migrated form of each step whose inputs can be described. `computed` may know what inference does not.
Steps migrations(const Steps& steps, const std::function<std::vector<Description>(StepId)>& computed = {});

/// Keeps the axes that each view drew, and decibels that cannot be told today. A view whose data are away
/// takes today's.
void migrateViews(Document& document);

}  // namespace td::version1
