#pragma once

// The files that `tensordesk draw` makes. They need an application object, and its thread.

#include <QByteArray>

#include "engine/publish/drawing.h"

class QPageSize;
class QPdfWriter;

namespace td {

/// Fixes the font, so that no desktop's settings reach a figure.
void prepareForDrawing();

std::string contentOf(const Drawing& drawing);

QByteArray svgOf(const Figure& figure);
/// Sets it up without margins, and in logical pixels.
void preparePdf(QPdfWriter& writer, const QPageSize& size);

// In report_document.cpp.
QByteArray reportHtml(const Drawing& report);
QByteArray reportPdf(const Drawing& report);

}  // namespace td
