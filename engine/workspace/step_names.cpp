#include "engine/workspace/step_names.h"

#include "engine/base/text.h"
#include "engine/workspace/script.h"

namespace td {
namespace {

/// A file's name as a Python variable.
std::string nameFromPath(const std::filesystem::path& path) {
  std::string name;
  for (const char character : path.stem().string()) {
    if (isLetter(character) || isDigit(character)) {
      name += character;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  if (isVariableName(name)) return name;
  return name.empty() ? "data" : "data_" + name;
}

std::string numbered(std::string base, const Names& taken) {
  if (!taken.contains(base)) return base;
  if (isDigit(base.back()) || base == "view") base += '_';
  for (std::size_t number = 2;; ++number) {
    if (std::string name = base + std::to_string(number); !taken.contains(name)) return name;
  }
}

/// Whether its name says no more than what made it.
bool isNamedAfterOperation(const Step& step) {
  const std::string stem = step.name.substr(0, step.name.find_last_not_of("0123456789") + 1);
  const auto tells = [&](const std::string& name) {
    return ("_" + name).ends_with("_" + step.operation->stepName);
  };
  return !step.inputs.empty() && (tells(stem) || tells(step.name));
}

/// The first words of the nearest name up the chain that came from a file or from the user.
std::string subjectOf(const Step& step, const Steps& steps) {
  constexpr std::size_t longest = 12;
  const Step* subject = steps.at(step.inputs[0].step).get();
  while (isNamedAfterOperation(*subject)) subject = steps.at(subject->inputs[0].step).get();
  const std::string& name = subject->name;
  return name.size() <= longest ? name : name.substr(0, std::min(name.rfind('_', longest), longest));
}

}  // namespace

std::string plainName(const Step& step, const Names& taken) {
  if (!step.operation && step.arguments.contains("path"))
    return numbered(step.paths().size() == 1 ? nameFromPath(step.paths()[0]) : "stacked", taken);
  if (step.feedKind) return numbered(step.feedKind->stepName, taken);
  return numbered(step.operation ? step.operation->stepName : "array", taken);
}

std::string figureName(const Step& step, const Steps& steps, const std::string& figure) {
  Names taken;
  for (const auto& [id, other] : steps) taken[other->name] = id;
  const std::string name = subjectOf(step, steps) + "_" + figure;
  return numbered(isVariableName(name) ? name : step.operation->stepName + "_" + figure, taken);
}

std::string tellingName(const Step& step, const Steps& steps, const Names& taken) {
  if (step.inputs.empty()) return plainName(step, taken);
  const std::string subject = subjectOf(step, steps) + "_";
  const std::string& own = step.operation->stepName;
  if (!isVariableName(subject + own)) return plainName(step, taken);
  const Step& input = *steps.at(step.inputs[0].step);
  const bool needsMore =
      taken.contains(subject + own) && isNamedAfterOperation(input) && input.operation->stepName != own;
  return numbered(subject + (needsMore ? input.operation->stepName + "_" : "") + own, taken);
}

}  // namespace td
