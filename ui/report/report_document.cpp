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

/// The top of a block that was pushed to the next page is still on the last one, so this goes by a line.
int pageOf(const QTextBlock& block, bool lastLine = false) {
  const QTextDocument& document = *block.document();
  const double top = document.documentLayout()->blockBoundingRect(block).top();
  const QTextLayout& lines = *block.layout();
  const double middle =
      lines.lineCount() == 0 ? 0 : lines.lineAt(lastLine ? lines.lineCount() - 1 : 0).rect().center().y();
  return static_cast<int>((top + middle) / document.pageSize().height());
}

void startPageWith(const QTextBlock& block) {
  QTextBlockFormat format;
  format.setPageBreakPolicy(QTextFormat::PageBreak_AlwaysBefore);
  QTextCursor(block).mergeBlockFormat(format);
}

/// A row of more lines than this may run over, or it would leave much of a page blank.
constexpr int mostLinesKeptTogether = 24;

/// The page on which a row ends, or else, if it is very long, begins.
int lastPageOf(const QTextTable& table, int row) {
  int page = 0;
  for (int column = 0; column < table.columns(); ++column) {
    const QTextBlock block = table.cellAt(row, column).lastCursorPosition().block();
    const int first = pageOf(block);
    page = std::max(page, block.layout()->lineCount() > mostLinesKeptTogether ? first : pageOf(block, true));
  }
  return page;
}

bool belongsToNext(const QTextBlock& block) {
  return block.blockFormat().headingLevel() > 0 ||
         block.blockFormat().bottomMargin() == 2;  // See report.css.
}

/// Qt's layout cannot keep a block with the next or a row whole, so what would be parted starts a page
/// instead.
void keepTogether(const QTextDocument& document) {
  for (QTextBlock block = document.begin(); block.isValid(); block = block.next()) {
    if (const QTextTable* table = QTextCursor(block).currentTable()) {
      const QTextTableCell cell = table->cellAt(block.position());
      if (cell.column() > 0 || pageOf(block) == lastPageOf(*table, cell.row())) continue;
      for (int column = 0; column < table->columns(); ++column)
        startPageWith(table->cellAt(cell.row(), column).firstCursorPosition().block());
    } else if (belongsToNext(block)) {
      QTextBlock sequel = block;
      while (sequel.next().isValid() && belongsToNext(sequel)) sequel = sequel.next();
      // A table of numbers stays whole, and one across the page keeps its first row.
      const QTextTable* next = QTextCursor(sequel).currentTable();
      const bool wide = next && next->format().width().type() == QTextLength::PercentageLength;
      if (pageOf(block) != (next ? lastPageOf(*next, wide ? 1 : next->rows() - 1) : pageOf(sequel)))
        startPageWith(block);
    }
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
