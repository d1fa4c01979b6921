#include "ui/plots/kinds/table/value_table.h"

#include <QApplication>
#include <QClipboard>
#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>

#include "engine/base/text.h"
#include "engine/device/device.h"
#include "engine/tensor/host_copy.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace td {
namespace {

constexpr std::int64_t mostCopied = 1'000'000;

/// Row by row. `exact` gives the shortest text that reads back as the same number.
std::vector<std::string> textsOf(const Array& plane, Span rows, Span columns, bool exact,
                                 const Progress& progress) {
  const Array part = plane.sliced(0, rows.first, rows.size()).sliced(1, columns.first, columns.size());
  return elementTexts(part, exact, progress);
}

}  // namespace

void ValueTable::Side::fit(int pixels) {
  visible = std::max((pixels - header) / cell, 1);
  const std::int64_t last = std::max<std::int64_t>(axis.size - visible, 0);
  first = std::min(first, last);
  const QSignalBlocker silent(bar);
  bar->setPageStep(static_cast<int>(visible));
  bar->setMaximum(static_cast<int>((last + cellsPerStep() - 1) / cellsPerStep()));
  bar->setValue(static_cast<int>(first / cellsPerStep()));
}

void ValueTable::Side::moveTo(std::int64_t index, bool extend) {
  current = std::max<std::int64_t>(std::min(index, axis.size - 1), 0);
  if (!extend) anchor = current;
  first = std::clamp(first, current - visible + 1, current);
}

ValueTable::ValueTable() {
  setAccessibleName("Table of values");
  setAccessibleDescription("Arrow keys move, Shift selects, and Ctrl+C copies.");
  setFrameShape(NoFrame);
  rows_.bar = verticalScrollBar();
  columns_.bar = horizontalScrollBar();
  // Always there, since they are set without the signals that would show them.
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
}

void ValueTable::present(const Tensor& data, const ViewPlan& plan) {
  const Array plane = plane_.emplace(planeOf(data, plan));
  const Unit& unit = data.description().unit;
  rows_.axis = plan.y >= 0 ? data.axis(plan.y) : Axis::withLabels({}, {""});
  columns_.axis = plan.x >= 0
                      ? data.axis(plan.x)
                      : Axis::withLabels({}, {"value" + (unit.empty() ? "" : " (" + unit.text() + ")")});
  if (plane.size() == 0) rows_.axis = columns_.axis = {};
  corner_ = qString(headingOf(rows_.axis)) +
            (qString(headingOf(columns_.axis)).isEmpty() ? "" : " \\ " + qString(headingOf(columns_.axis)));

  const QFontMetrics metrics = fontMetrics();
  rows_.header = rows_.cell = metrics.height() + 6;
  columns_.cell =
      metrics.horizontalAdvance(isComplex(plane.type()) ? "−0.00012345−0.00012345j" : "−1.234567e−05") + 10;
  int widest = std::max(metrics.horizontalAdvance(corner_), metrics.horizontalAdvance("0000000000"));
  constexpr std::int64_t measuredRows = 100;
  for (std::int64_t row = 0; rows_.axis.labels && row < std::min(rows_.axis.size, measuredRows); ++row)
    widest = std::max(widest, metrics.horizontalAdvance(qString(coordinateText(rows_.axis, row))));
  columns_.header = std::min(widest + 16, 190);
  for (Side* side : {&rows_, &columns_}) {
    side->anchor = std::clamp<std::int64_t>(side->anchor, 0, std::max<std::int64_t>(side->axis.size - 1, 0));
    side->current =
        std::clamp<std::int64_t>(side->current, 0, std::max<std::int64_t>(side->axis.size - 1, 0));
  }
  fetch();
}

void ValueTable::fetch() {
  rows_.fit(viewport()->height());
  columns_.fit(viewport()->width());
  viewport()->update();
  if (!plane_) return;
  const auto work = [this, plane = *plane_, rows = rows_.inView(),
                     columns = columns_.inView()](const Progress& progress) {
    return [this, block = Block{rows, columns, textsOf(plane, rows, columns, false, progress)}] {
      block_ = block;
      viewport()->update();
      Q_EMIT drawn();
    };
  };
  fetching_.start("Read values", work, [this](const Error& error) { Q_EMIT remarked(error.what()); });
}

void ValueTable::copy() {
  const Span rows = rows_.selected();
  const Span columns = columns_.selected();
  if (!plane_ || plane_->size() == 0) return;
  if (rows.size() * columns.size() > mostCopied)
    return Q_EMIT remarked(
        "That is over a million values, too many to copy. File → Export data writes any number.");
  const auto work = [this, plane = *plane_, rows, columns](const Progress& progress) {
    std::string all;
    for (std::int64_t count = 0; const std::string& text : textsOf(plane, rows, columns, true, progress))
      all += text + (++count % columns.size() == 0 ? '\n' : '\t');
    return [this, text = qString(all), count = rows.size() * columns.size()] {
      QApplication::clipboard()->setText(text);
      Q_EMIT remarked(qString("Copied " + counted(count, "value")));
    };
  };
  copying_.start("Copy values", work, [this](const Error& error) { Q_EMIT remarked(error.what()); });
}

void ValueTable::paintEvent(QPaintEvent* /*event*/) {
  const Theme& theme = currentTheme();
  QPainter painter(viewport());
  const auto write = [&](const QRect& place, const QString& text, const QColor& colour,
                         Qt::Alignment side = Qt::AlignRight) {
    painter.setPen(colour);
    painter.drawText(place.adjusted(6, 0, -6, 0), static_cast<int>(side | Qt::AlignVCenter),
                     fontMetrics().elidedText(text, Qt::ElideRight, place.width() - 8));
  };
  const auto holds = [](Span span, std::int64_t index) { return index >= span.first && index < span.end; };
  painter.fillRect(viewport()->rect(), theme.base);
  painter.fillRect(0, 0, viewport()->width(), rows_.header, theme.window);
  painter.fillRect(0, 0, columns_.header, viewport()->height(), theme.window);
  write({0, 0, columns_.header, rows_.header}, corner_, theme.muted, Qt::AlignLeft);
  for (std::int64_t column = columns_.first; column < columns_.inView().end; ++column)
    write({columns_.pixelOf(column), 0, columns_.cell, rows_.header},
          qString(coordinateText(columns_.axis, column)), theme.muted);
  for (std::int64_t row = rows_.first; row < rows_.inView().end; ++row) {
    write({0, rows_.pixelOf(row), columns_.header, rows_.cell}, qString(coordinateText(rows_.axis, row)),
          theme.muted);
    for (std::int64_t column = columns_.first; column < columns_.inView().end; ++column) {
      const QRect place(columns_.pixelOf(column), rows_.pixelOf(row), columns_.cell, rows_.cell);
      if (holds(rows_.selected(), row) && holds(columns_.selected(), column))
        painter.fillRect(place, theme.selection);
      painter.fillRect(place.left(), place.bottom(), place.width(), 1, theme.grid);
      if (!holds(block_.rows, row) || !holds(block_.columns, column)) continue;
      const std::string& text =
          block_.texts[(row - block_.rows.first) * block_.columns.size() + column - block_.columns.first];
      write(place, qString(text).replace('-', "−"), theme.text);
    }
  }
}

void ValueTable::resizeEvent(QResizeEvent* /*event*/) {
  fetch();
}

void ValueTable::scrollContentsBy(int /*across*/, int /*down*/) {
  for (Side* side : {&rows_, &columns_}) {
    if (side->bar->value() != side->first / side->cellsPerStep())
      side->first = side->bar->value() * side->cellsPerStep();
  }
  fetch();
}

void ValueTable::keyPressEvent(QKeyEvent* event) {
  if (event->matches(QKeySequence::Copy)) return copy();
  if (event->matches(QKeySequence::SelectAll)) {
    for (Side* side : {&rows_, &columns_})
      std::tie(side->anchor, side->current) = std::pair(0, side->axis.size - 1);
    return viewport()->update();
  }
  const bool control = event->modifiers().testFlag(Qt::ControlModifier);
  std::int64_t down = 0;
  std::int64_t right = 0;
  switch (event->key()) {
    case Qt::Key_Up: down = -1; break;
    case Qt::Key_Down: down = 1; break;
    case Qt::Key_Left: right = -1; break;
    case Qt::Key_Right: right = 1; break;
    case Qt::Key_PageUp: down = -rows_.visible; break;
    case Qt::Key_PageDown: down = rows_.visible; break;
    case Qt::Key_Home:
      std::tie(down, right) = std::pair(control ? -rows_.axis.size : 0, -columns_.axis.size);
      break;
    case Qt::Key_End:
      std::tie(down, right) = std::pair(control ? rows_.axis.size : 0, columns_.axis.size);
      break;
    default: return event->ignore();
  }
  const bool extend = event->modifiers().testFlag(Qt::ShiftModifier);
  rows_.moveTo(rows_.current + down, extend);
  columns_.moveTo(columns_.current + right, extend);
  fetch();
}

void ValueTable::pointAt(QPoint position, bool extend) {
  for (const auto& [side, pixel] : {std::pair(&rows_, position.y()), {&columns_, position.x()}}) {
    if (pixel < side->header && !extend) {  // A header selects all that it heads.
      std::tie(side->anchor, side->current) = std::pair(side->axis.size - 1, 0);
    } else {
      side->moveTo(side->first + (pixel < side->header ? -1 : (pixel - side->header) / side->cell), extend);
    }
  }
  fetch();
}

void ValueTable::mousePressEvent(QMouseEvent* event) {
  Q_EMIT pressed();
  if (event->button() == Qt::LeftButton)
    pointAt(event->pos(), event->modifiers().testFlag(Qt::ShiftModifier));
}

void ValueTable::mouseMoveEvent(QMouseEvent* event) {
  if (event->buttons().testFlag(Qt::LeftButton)) pointAt(event->pos(), true);
}

}  // namespace td
