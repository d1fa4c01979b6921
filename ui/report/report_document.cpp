// A report's markup as one HTML file, or on the pages of a PDF.
#include <QAbstractTextDocumentLayout>
#include <QApplication>
#include <QBuffer>
#include <QFile>
#include <QPainter>
#include <QPdfWriter>
#include <QTextBlock>
#include <QTextCursor>
#include <QTextDocument>
#include <QTextTable>

#include "ui/common/widgets.h"
#include "ui/plots/canvas.h"
#include "ui/report/documents.h"
#include "ui/report/figure_object.h"
#include "ui/report/figure_painter.h"

namespace td {
namespace {

QString styleSheet(const QString& name) {
  QFile file(":/themes/" + name);
  return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

QString bodyOf(const Drawing& report) {
  return qString(report.html).replace(toolkitMark, QString("Qt %1, %2").arg(qVersion(), plottingLibrary()));
}

/// Qt's layout knows no "keep with next", so what would be parted from its sequel starts a page instead.
void keepTogether(QTextDocument& document) {
  const double pageHeight = document.pageSize().height();
  const auto pageOf = [&](const QTextBlock& block) {
    // The top of a block that was pushed to the next page is still on the last one, but its first line is
    // not.
    const QRectF whole = document.documentLayout()->blockBoundingRect(block);
    const QTextLayout* lines = block.layout();
    return static_cast<int>(
        (whole.top() + (lines->lineCount() > 0 ? lines->lineAt(0).rect().center().y() : 0)) / pageHeight);
  };
  const auto leads = [](const QTextBlock& block) {
    // The style sheet gives no margin beneath to just those that belong to what follows.
    return block.blockFormat().headingLevel() > 0 || block.blockFormat().bottomMargin() == 2;
  };
  for (QTextBlock block = document.begin(); block.isValid(); block = block.next()) {
    if (!leads(block)) continue;
    QTextBlock sequel = block;
    while (sequel.next().isValid() && leads(sequel)) sequel = sequel.next();
    // A table's header needs a row after it.
    if (const QTextTable* table = QTextCursor(sequel).currentTable(); table && table->rows() > 1)
      sequel =
          table
              ->cellAt(
                  table->format().width().type() == QTextLength::PercentageLength ? 1 : table->rows() - 1, 0)
              .firstCursorPosition()
              .block();
    if (pageOf(block) == pageOf(sequel)) continue;
    QTextBlockFormat format;
    format.setPageBreakPolicy(QTextFormat::PageBreak_AlwaysBefore);
    QTextCursor(block).mergeBlockFormat(format);
  }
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
  document.setPageSize(text.size().toSize());
  keepTogether(document);

  const auto painter = newFigurePainter(writer);
  const int pages = document.pageCount();
  for (int page = 0; page < pages; ++page) {
    if (page > 0) writer.newPage();
    QAbstractTextDocumentLayout::PaintContext context;
    context.clip = {QPointF(0, page * document.pageSize().height()), document.pageSize()};
    context.palette.setColor(QPalette::Text, lightTheme().text);
    painter->save();
    painter->translate(text.topLeft() - context.clip.topLeft());
    painter->setClipRect(context.clip);
    document.documentLayout()->draw(painter.get(), context);
    painter->restore();

    const QRectF footer(text.left(), text.bottom() + margin / 3, text.width(), margin / 3);
    painter->setFont(plotFont(10));
    painter->setPen(lightTheme().muted);
    painter->drawText(footer, Qt::AlignLeft,
                      painter->fontMetrics().elidedText(qString(report.title).simplified(), Qt::ElideRight,
                                                        static_cast<int>(text.width() * 0.8)));
    painter->drawText(footer, Qt::AlignRight, QString("Page %1 of %2").arg(page + 1).arg(pages));
  }
  painter->end();
  return file.data();
}

}  // namespace td
