#pragma once

#include <QString>
#include <functional>
#include <string>

class QComboBox;
class QLabel;
class QToolButton;
class QWidget;

namespace td {

inline QString qString(std::string_view text) {
  return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

/// A label that shows any text as it is, never as markup. `role` selects a rule of the style sheet.
QLabel* plainLabel(const QString& role = {}, const QString& text = {});
/// The same for long text: it wraps, can be copied, and does not widen its panel.
QLabel* wrappedLabel(const QString& role = {});
/// Shows a label only while it has something to say.
void showText(QLabel* label, const QString& text);

/// A tooltip that shows any text as it is, wrapped.
QString plainTip(const QString& text);

QToolButton* iconButton(const QString& iconName, const QString& purpose, const std::function<void()>& action);

/// Sets a property that the style sheet tests.
void setStyleFlag(QWidget* widget, const char* name, bool value);

/// "12 ms", "3.4 s".
QString durationText(double seconds);

}  // namespace td
