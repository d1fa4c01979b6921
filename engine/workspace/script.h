#pragma once

#include "engine/workspace/document.h"

namespace td {

/// Whether a step of this name can be a Python variable beside those that scripts rely on.
bool isVariableName(const std::string& name);
std::string variableFor(ViewId id);
/// A name that is safe as the stem of a file.
std::string fileNameFor(std::string name);

/// Spells commands as Python lines that run one after another, given `np`, `td` and `ws`.
class ScriptWriter {
 public:
  explicit ScriptWriter(const Document& document) : document_(document) {}

  /// Each takes a step or view that is in the document. `named` spells out the step's name.
  std::string addStep(StepId id, bool named, bool selfContained);
  std::string addView(ViewId id) const;

  /// These two are called before the document changes.
  std::string editStep(const EditStep& edit);
  std::string editView(const EditView& edit) const;

  /// A variable if an earlier line bound one, and otherwise `ws["name"]`.
  std::string reference(StepId id) const;
  std::string reference(Output output) const;

  /// "name = ", if that can be a variable for the step.
  std::string bind(const std::string& name, StepId id);
  void forget(StepId id) {
    std::erase_if(variables_, [id](const auto& variable) { return variable.second == id; });
  }

 private:
  std::string references(const std::vector<Output>& outputs) const;

  const Document& document_;
  std::map<std::string, StepId> variables_;
};

std::string reportLine(const Arguments& options);
std::string figureLine(const std::vector<ViewId>& views, const std::string& path, const Arguments& options);

/// The Python that defines those operations of the document that are users' functions.
std::string definitionsFor(const Document& document);

/// A script that builds the document. Unless it is `selfContained`, it reads large arrays from files that the
/// user must export, rather than spells them out.
std::string scriptFor(const Document& document, bool selfContained = true);

}  // namespace td
