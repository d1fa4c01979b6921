#include "ui/report/pagination.h"

#include <QAbstractTextDocumentLayout>
#include <QPainter>
#include <QTextBlock>
#include <QTextTable>

#include "ui/common/theme.h"

namespace td {
namespace {

// Both as report.css has them.
constexpr double cellPadding = 4;
constexpr double marginBeforeSequel = 2;

Band bandOf(const QTextBlock& block) {
  const QRectF area = block.document()->documentLayout()->blockBoundingRect(block);
  return {area.top(), area.bottom()};
}

Band bandOf(const QTextTable& table, int row) {
  Band band{bandOf(table.cellAt(row, 0).firstCursorPosition().block()).top - cellPadding};
  for (int column = 0; column < table.columns(); ++column)
    band.bottom = std::max(
        band.bottom, bandOf(table.cellAt(row, column).lastCursorPosition().block()).bottom + cellPadding);
  return band;
}

struct Breaks {
  std::vector<Band> whole;                    ///< What a page must not end within.
  std::vector<std::pair<Band, Band>> tables;  ///< The header and the body of each.
};

Breaks breaksOf(const QTextDocument& document, double tallestWhole) {
  Breaks breaks;
  // What belongs to the next piece begins here.
  std::optional<double> lead;
  const auto keep = [&](Band band) {
    breaks.whole.push_back({std::exchange(lead, {}).value_or(band.top), band.bottom});
  };
  for (QTextBlock block = document.begin(); block.isValid(); block = block.next()) {
    const Band band = bandOf(block);
    const QTextTable* table = QTextCursor(block).currentTable();
    if (!table && block.text().isEmpty()) continue;
    if (table && block.position() == table->firstPosition() && table->rows() > 1) {
      const Band header = bandOf(*table, 0);
      const Band body{bandOf(*table, 1).top, bandOf(*table, table->rows() - 1).bottom};
      breaks.tables.emplace_back(Band{header.top, body.top}, body);
      keep({header.top, body.height() < tallestWhole ? body.bottom : body.top + 2 * cellPadding});
      for (int row = 1; row < table->rows(); ++row) {
        if (bandOf(*table, row).height() < tallestWhole) keep(bandOf(*table, row));
      }
    }
    if (!table && (block.blockFormat().headingLevel() > 0 ||
                   block.blockFormat().bottomMargin() == marginBeforeSequel)) {
      lead = lead.value_or(band.top);
      continue;
    }
    for (int index = 0; index < block.layout()->lineCount(); ++index) {
      const QTextLine line = block.layout()->lineAt(index);
      keep({band.top + line.y(), band.top + line.y() + line.height()});
    }
  }
  std::ranges::sort(breaks.whole, {}, &Band::top);
  return breaks;
}

}  // namespace

std::vector<std::vector<Band>> pagesOf(const QTextDocument& document, double pageHeight) {
  constexpr double slack = 0.5;  // Neighbours may overlap by a rounding.
  const Breaks breaks = breaksOf(document, pageHeight / 2.5);
  std::vector<std::vector<Band>> pages;
  for (auto next = breaks.whole.begin(); next != breaks.whole.end();) {
    std::vector<Band>& page = pages.emplace_back();
    Band own{next->top, next->top + pageHeight};
    for (const auto& [header, body] : breaks.tables) {
      if (own.top < header.top + slack || own.top >= body.bottom) continue;
      page.push_back(header);
      own.bottom -= header.height();
    }
    const auto from = [&](double height) {
      return std::ranges::lower_bound(breaks.whole, height, {}, &Band::top);
    };
    // From the last piece that begins on the page backwards, each that would be cut moves the end up.
    for (auto piece = from(own.bottom); piece != next;) {
      --piece;
      if (piece->bottom > own.bottom + slack && piece->top > own.top + slack) own.bottom = piece->top;
    }
    page.push_back(own);
    next = from(own.bottom);
  }
  return pages;
}

void paintBand(QPainter& painter, const QTextDocument& document, Band band) {
  const QAbstractTextDocumentLayout& layout = *document.documentLayout();
  for (QTextBlock block = document.begin(); block.isValid(); block = block.next()) {
    const QPointF origin = layout.blockBoundingRect(block).topLeft();
    painter.setPen(lightTheme().text);
    for (int index = 0; index < block.layout()->lineCount(); ++index) {
      const QTextLine line = block.layout()->lineAt(index);
      if (band.holds(origin.y() + line.rect().center().y())) line.draw(&painter, origin);
    }
    QTextTable* table = QTextCursor(block).currentTable();
    if (!table || table->cellAt(block.position()).column() > 0) continue;
    const int row = table->cellAt(block.position()).row();
    const double bottom = bandOf(*table, row).bottom;
    painter.setPen(QPen(row == 0 ? lightTheme().muted : lightTheme().border, 0.75));
    if (band.holds(bottom - cellPadding))
      painter.drawLine(QLineF(0, bottom, layout.frameBoundingRect(table).width(), bottom));
  }
}

}  // namespace td
