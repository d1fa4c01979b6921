#include "ui/report/figure_painter.h"

#include <QPainter>

#include "engine/publish/figure.h"
#include "engine/views/texts.h"
#include "ui/common/widgets.h"
#include "ui/plots/canvas/canvas.h"
#include "ui/plots/canvas/readings.h"
#include "ui/plots/picture.h"

namespace td {
namespace {

/// One plot of a figure. Its title, legend and readings take their room from `free`, and the axes get the
/// rest.
class PlotPainter {
 public:
  PlotPainter(QPainter& painter, QSizeF size) : painter_(painter), free_(QPointF(), size) {}

  void paintTitle(const QString& title) {
    QFont font = plotFont(13);
    font.setBold(true);
    free_.setTop(3);
    free_.setTop(free_.top() + paintText(title, font, Qt::AlignTop, theme_.text));
  }

  void paintAxes(const Plot& plot, const ViewPlan& plan, double dotsPerPixel) {
    const auto picture = makePicture(plot.data, plan, true, {});
    // An image gets a cell for each dot. Lines need no more columns than their width can tell apart.
    const double density = plan.kind->values == ValueSide::colours ? dotsPerPixel : 2;
    const double upright = plan.kind->values == ValueSide::up ? 1 : density;
    const auto reduced = [&](QSizeF size) {
      const QSize cells =
          QSizeF(size.width() * density - 1, size.height() * upright - 1).toSize().expandedTo({2, 2});
      return picture->reduce({cells.width(), cells.height(), plan.framing}, {});
    };
    // A first frame settles how much room the labels leave.
    const Frame first = reduced(free_.size());
    if (first.legend == LegendPlace::automatic) paintLegend(first);
    if (const QString readings = cursorsText(first); !readings.isEmpty())
      free_.setBottom(free_.bottom() - paintText(readings, plotFont(10), Qt::AlignBottom, theme_.text));
    Canvas canvas;
    const auto layOut = [&](const Frame& frame) {
      canvas.setFigureSize(free_.size().toSize().expandedTo({40, 40}));
      canvas.draw(frame, theme_);
    };
    layOut(first);
    layOut(reduced(canvas.plotSize()));
    if (plan.kind->coordinateAxes > 1 && !plan.framing.x && !plan.framing.y) {
      // An image that keeps its proportions leaves room to spare. Its axes close in on it.
      const Mapping now = canvas.mapping();
      const Raster raster = canvas.frame().value_or(Frame{}).raster;
      const QSizeF spare = (now.area.size() - now.rectangleOf({raster.x, raster.y}).size()) / 2;
      if (!raster.image.isNull() && std::max(spare.width(), spare.height()) > 1) {
        free_.adjust(spare.width(), spare.height(), -spare.width(), -spare.height());
        layOut(first);
        layOut(reduced(canvas.plotSize()));
      }
    }
    painter_.translate(free_.topLeft());
    canvas.paintFigure(painter_);
  }

  void paintTable(const Tensor& data) {
    constexpr double height = 18;
    const double width = isComplex(data.array().type()) ? 160 : 100;
    // A narrow cell gets smaller type, since a number that is cut would read as another.
    const double scale = std::min(free_.width() / (2 * width + 12), 1.0);
    painter_.scale(scale, scale);
    free_ = {free_.topLeft() / scale, free_.size() / scale};
    free_.adjust(6, 4, -6, 0);
    const TextTable table = tableOf(data, std::max(static_cast<int>(free_.height() / height) - 2, 1),
                                    std::max(static_cast<int>(free_.width() / width) - 1, 1), {});
    paintText(qString(table.remark), plotFont(10), Qt::AlignBottom, theme_.muted);
    painter_.setFont(plotFont(11));
    const double whole = width * static_cast<double>(table.rows[0].size());
    QRectF cell(0, free_.top(), width - 6, height);
    for (const std::vector<std::string>& row : table.rows) {
      const double left = free_.center().x() - whole / 2;
      cell.moveLeft(left);
      painter_.setPen(theme_.text);
      for (const std::string& text : row) {
        painter_.drawText(cell, Qt::AlignRight | Qt::AlignVCenter,
                          painter_.fontMetrics().elidedText(qString(text), Qt::ElideMiddle,
                                                            static_cast<int>(cell.width())));
        cell.translate(width, 0);
      }
      painter_.setPen(QPen(&row == table.rows.data() ? theme_.text : theme_.grid, 0.75));
      painter_.drawLine(QLineF(left, cell.bottom(), left + whole, cell.bottom()));
      cell.translate(0, height);
    }
  }

 private:
  /// Returns its height. Text that would take over a third of the room is cut short.
  double paintText(QString text, const QFont& font, Qt::Alignment side, const QColor& colour) {
    const QRectF room = free_.adjusted(8, 0, -8, -1);
    const int flags = static_cast<int>(side | Qt::AlignHCenter) | Qt::TextWordWrap;
    const QFontMetricsF metrics(font);
    text = metrics.elidedText(text, Qt::ElideRight,
                              room.width() * std::max(std::floor(room.height() / 3 / metrics.height()), 1.0));
    painter_.setFont(font);
    painter_.setPen(colour);
    QRectF taken;
    painter_.drawText(room, flags, text, &taken);
    return taken.height();
  }

  void paintLegend(const Frame& frame) {
    constexpr double key = 20;
    constexpr double spacing = 12;
    painter_.setFont(plotFont(11));
    const QFontMetricsF metrics(painter_.font());
    const double room = free_.width() - 16;
    std::vector<std::pair<std::size_t, QString>> line;
    double width = -spacing;
    const auto flush = [&] {
      QPointF place(free_.center().x() - width / 2, free_.top() + 3 + metrics.height() / 2);
      for (const auto& [index, text] : std::exchange(line, {})) {
        const bool points = frame.curves[index].style == Curve::Style::points;
        painter_.setPen(QPen(colourOf(frame, index, theme_), points ? 5 : 2, Qt::SolidLine, Qt::RoundCap));
        painter_.drawLine(
            QLineF(place + QPointF(points ? 10 : 0, 0), place + QPointF(points ? 10.1 : key - 6, 0)));
        painter_.setPen(theme_.text);
        painter_.drawText(place + QPointF(key, metrics.capHeight() / 2), text);
        place.rx() += key + metrics.horizontalAdvance(text) + spacing;
      }
      free_.setTop(free_.top() + metrics.height() + 1);
      width = -spacing;
    };
    for (std::size_t index = 0; index < frame.curves.size(); ++index) {
      const QString text =
          metrics.elidedText(qString(frame.curves[index].label), Qt::ElideMiddle, room - key);
      const double needed = spacing + key + metrics.horizontalAdvance(text);
      if (text.isEmpty()) continue;
      if (!line.empty() && width + needed > room) flush();
      line.emplace_back(index, text);
      width += needed;
    }
    if (!line.empty()) flush();
  }

  QPainter& painter_;
  QRectF free_;
  const Theme& theme_ = lightTheme();
};

}  // namespace

QSizeF logicalSizeOf(const Figure& figure) {
  return QSizeF(figure.widthMillimetres, figure.heightMillimetres) / millimetresPerInch * logicalDotsPerInch;
}

void paintFigure(QPainter& painter, const Figure& figure) {
  constexpr double pointsOfPlotFont = 9;
  const QSizeF whole = logicalSizeOf(figure);
  painter.fillRect(QRectF(QPointF(), whole), Qt::white);
  const int count = static_cast<int>(figure.plots.size());
  const int rows = (count + figure.columns - 1) / figure.columns;
  const QSizeF cell(whole.width() / figure.columns, whole.height() / rows);
  // As in the window, the first plot takes the cells that are left over.
  const int spare = rows * figure.columns - count;
  for (int index = 0; index < count; ++index) {
    const Plot& plot = figure.plots[index];
    const Arguments options = bindArguments(viewParameters(), plot.options);
    const ViewPlan plan(plot.data.main().description(), options);
    const auto [row, column] = std::div(index == 0 ? 0 : index + spare, figure.columns);
    const double scale = options.at("font_size").real() / pointsOfPlotFont;
    painter.save();
    painter.translate(column * cell.width(), row * cell.height());
    painter.scale(scale, scale);
    PlotPainter part(painter, QSizeF(cell.width() * (index == 0 ? 1 + spare : 1), cell.height()) / scale);
    if (options.at("show_title").boolean() && !plan.title.empty()) part.paintTitle(qString(plan.title));
    if (plan.kind->isText) {
      part.paintTable(dataBehind(plot, {}));
    } else {
      part.paintAxes(plot, plan, scale * figure.dotsPerInch / logicalDotsPerInch);
    }
    painter.restore();
  }
}

}  // namespace td
