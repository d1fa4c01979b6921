#pragma once

#include <QColor>
#include <QIcon>
#include <array>

namespace td {

struct Theme {
  bool dark;
  QColor window, base, border, grid, text, muted, accent, selection, error, warning;
  /// After Okabe and Ito's set, which people with any common colour blindness can tell apart.
  std::array<QColor, 8> lines;
};

const Theme& lightTheme();
const Theme& darkTheme();
const Theme& currentTheme();

/// Restyles the whole application. Widgets see it as a change of style.
void applyTheme(const Theme& theme);

/// One of the SVGs in resources/icons, in the text colour of whichever theme is current.
QIcon icon(const QString& name);

}  // namespace td
