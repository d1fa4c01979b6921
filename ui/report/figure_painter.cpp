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

/// One plot of a figure. Its title and readings take their room from `free`, and the axes get the
/// rest.
class PlotPainter {
 public:
  PlotPainter(QPainter& painter, QSizeF size) : painter_(painter), free_(QPointF(), size) {}

  void paintHeading(const QString& letter, const QString& title) {
    QFont font = plotFont(14);
    font.setBold(true);
    free_.setTop(3);
    painter_.setFont(font);
    painter_.setPen(theme_.text);
    QRectF taken;
    if (!letter.isEmpty())
      painter_.drawText(free_.adjusted(6, 0, 0, 0), Qt::AlignLeft | Qt::AlignTop, letter, &taken);
    font.setPixelSize(13);
    const double aside = std::min(taken.width(), free_.width() / 4);
    free_.adjust(aside, 0, -aside, 0);
    const double height = title.isEmpty() ? 0 : paintText(title, font, Qt::AlignTop, theme_.text);
    free_.adjust(-aside, std::max(height, taken.height()), aside, 0);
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
    if (const QString readings = cursorsText(first); !readings.isEmpty())
      free_.setBottom(free_.bottom() - paintText(readings, plotFont(10), Qt::AlignBottom, theme_.text));
    Canvas canvas;
    const auto layOut = [&](const Frame& frame) {
      canvas.setFigureSize(free_.size().toSize().expandedTo({40, 40}));
      canvas.draw(frame, theme_);
    };
    layOut(first);
    layOut(reduced(canvas.plotSize()));
    if (plan.kind->coordinateAxes > 1 && plan.aspect > 0) {
      // An image that keeps its proportions leaves room to spare. Its axes close in on it.
      const Mapping now = canvas.mapping();
      const Raster raster = canvas.frame().value_or(Frame{}).raster;
      const QSizeF spare =
          (now.area.size() -
           (now.rectangleOf({plan.framing.x.value_or(raster.x), plan.framing.y.value_or(raster.y)}) &
            now.area)
               .size()) /
          2;
      if (!raster.image.isNull() && std::max(spare.width(), spare.height()) > 1) {
        free_.adjust(spare.width(), spare.height(), -spare.width(), -spare.height());
        layOut(first);
        layOut(reduced(canvas.plotSize()));
      }
    }
    canvas.setAnnotations({.notes = plan.framing.notes});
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
    const QString title = options.at("show_title").boolean() ? qString(plan.title) : "";
    const QString letter = options.at("letter").isNone() ? "" : qString(options.at("letter").text());
    if (!(letter + title).isEmpty()) part.paintHeading(letter, title);
    if (plan.kind->isText) {
      part.paintTable(dataBehind(plot, {}));
    } else {
      part.paintAxes(plot, plan, scale * figure.dotsPerInch / logicalDotsPerInch);
    }
    painter.restore();
  }
}

}  // namespace td
