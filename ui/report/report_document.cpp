// A report's markup as one HTML file, or on the pages of a PDF.
#include <QAbstractTextDocumentLayout>
#include <QApplication>
#include <QBuffer>
#include <QFile>
#include <QPainter>
#include <QPdfWriter>
#include <QTextDocument>

#include "ui/common/widgets.h"
#include "ui/plots/canvas/canvas.h"
#include "ui/report/documents.h"
#include "ui/report/figure_object.h"
#include "ui/report/figure_painter.h"
#include "ui/report/pagination.h"

namespace td {
namespace {

QString styleSheet(const QString& name) {
  QFile file(":/themes/" + name);
  return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

QString bodyOf(const Drawing& report) {
  return qString(report.html).replace(toolkitMark, QString("Qt %1, %2").arg(qVersion(), plottingLibrary()));
}

}  // namespace

QByteArray reportHtml(const Drawing& report) {
  QString body = bodyOf(report);
  // As images, in which a browser runs nothing and from which it loads nothing.
  for (std::size_t index = 0; index < report.figures.size(); ++index)
    body.replace(qString(figureMark(index)),
                 R"(src="data:image/svg+xml;base64,)" + svgOf(report.figures[index]).toBase64() + '"');
  return QString(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%1</title>
<style>
%2</style>
</head>
<body>
%3
</body>
</html>
)")
      .arg(qString(report.title).toHtmlEscaped(), styleSheet("report.css") + styleSheet("report-browser.css"),
           body)
      .toUtf8();
}

QByteArray reportPdf(const Drawing& report) {
  constexpr double margin = 20 / millimetresPerInch * logicalDotsPerInch;
  QBuffer file;
  file.open(QIODevice::WriteOnly);
  QPdfWriter writer(&file);
  writer.setTitle(qString(report.title));
  preparePdf(writer, QPageSize(report.paper == "Letter" ? QPageSize::Letter : QPageSize::A4));
  const QRectF text =
      QRectF(0, 0, writer.width(), writer.height()).adjusted(margin, margin, -margin, -margin);

  FigureObject figures(report.figures, text.width() - 1);
  QTextDocument document;
  document.documentLayout()->registerHandler(QTextFormat::ImageObject, &figures);
  document.setUseDesignMetrics(true);
  document.setDocumentMargin(0);
  document.setDefaultFont(plotFont());
  document.setDefaultStyleSheet(styleSheet("report.css"));
  document.setHtml(bodyOf(report));
  document.setTextWidth(text.width());
  const std::vector<std::vector<Band>> pages = pagesOf(document, text.height());

  const auto painter = newFigurePainter(writer);
  for (std::size_t page = 0; page < pages.size(); ++page) {
    if (page > 0) writer.newPage();
    for (QPointF place = text.topLeft(); const Band& band : pages[page]) {
      painter->save();
      painter->translate(place - QPointF(0, band.top));
      paintBand(*painter, document, band);
      painter->restore();
      place.ry() += band.height();
    }

    const QRectF footer(text.left(), text.bottom() + margin / 3, text.width(), margin / 3);
    painter->setFont(plotFont(10));
    painter->setPen(lightTheme().muted);
    painter->drawText(footer, Qt::AlignLeft,
                      painter->fontMetrics().elidedText(qString(report.title).simplified(), Qt::ElideRight,
                                                        static_cast<int>(text.width() * 0.8)));
    painter->drawText(footer, Qt::AlignRight, QString("Page %1 of %2").arg(page + 1).arg(pages.size()));
  }
  painter->end();
  return file.data();
}

}  // namespace td
