#pragma once

// The window's other dialogs. Each shows itself without blocking, and frees itself.

#include "ui/common/session.h"

namespace td {

class ExportActions;

/// A preview of one view or of several as a grid, with their wording and colours, to save or copy.
void showFigureExport(Session& session, ExportActions& exports, const std::vector<ViewId>& views,
                      QWidget* window);
void showReportExport(Session& session, ExportActions& exports, QWidget* window);
void showBatch(Session& session, QWidget* window);

/// Each device with its memory and types, or the reason why it cannot be used.
void showDevices(QWidget* window);
/// Runs a step on each device, and shows their times and differences.
void showComparison(Session& session, StepId id, QWidget* window);

/// A page for each operation, made from its declaration. It opens at `operation`, or else at the keys.
void showHelp(QWidget* window, const Operation* operation);

/// `changed` is called after each change, which applies at once.
void showSettings(QWidget* window, const std::function<void()>& changed);
/// Puts the saved theme, number of threads and memory budget into effect.
void applySettings();
std::string defaultDevice();

}  // namespace td
