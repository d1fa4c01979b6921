#include "ui/plots/canvas.h"

#include <qcustomplot.h>

#include "ui/common/widgets.h"
#include "ui/plots/samples.h"

namespace td {
namespace {

QFont plotFont(int pixels = 12) {
  QFont font = QApplication::font();
  font.setPixelSize(pixels);  // Not points, which would make a figure depend on the screen.
  return font;
}

/// Writes ticks with an SI prefix where the plain numbers would be long, and keeps the axis's label in step.
class Ticker : public QCPAxisTicker {
 public:
  Ticker(QCPAxis* axis, Ruler ruler) : axis_(axis), ruler_(std::move(ruler)) {}

  void generate(const QCPRange& range, const QLocale& locale, QChar format, int precision,
                QVector<double>& ticks, QVector<double>* subTicks, QVector<QString>* labels) override {
    static const QStringList prefixable{"s", "Hz", "V", "A", "W", "m", "Pa", "N"};
    constexpr std::array prefixes{"p", "n", "µ", "m", "", "k", "M", "G", "T"};
    const double largest = std::max(std::abs(range.lower), std::abs(range.upper));
    const bool prefixed =
        prefixable.contains(qString(ruler_.unit.text())) && (largest >= 1e4 || largest < 0.05);
    const int thousands = prefixed && !(ruler_.unit.inSeconds() && largest > 1)
                              ? std::clamp(static_cast<int>(std::floor(std::log10(largest) / 3)), -4, 4)
                              : 0;
    factor_ = std::pow(1000.0, thousands);
    axis_->setLabel(labelFor(ruler_, prefixes.at(thousands + 4)));
    QCPAxisTicker::generate(range, locale, format, precision, ticks, subTicks, labels);
  }

  static QString labelFor(const Ruler& ruler, const QString& prefix = {}) {
    return qString(ruler.name) + (ruler.unit.empty() ? "" : " (" + prefix + qString(ruler.unit.text()) + ")");
  }

 protected:
  /// On a log axis, 1, 2 and 5 in each decade, as long as that gives a few.
  QVector<double> createTickVector(double step, const QCPRange& range) override {
    if (!ruler_.logarithmic || range.upper < 10 * range.lower || range.upper > 1e4 * range.lower)
      return QCPAxisTicker::createTickVector(step, range);
    QVector<double> ticks;
    const auto first = static_cast<int>(std::floor(std::log10(range.lower)));
    for (int decade = first; decade <= first + 5; ++decade) {
      for (const double digit : {1, 2, 5}) ticks.append(digit * std::pow(10.0, decade));
    }
    return ticks;
  }

  double getTickStep(const QCPRange& range) override {
    // A narrow range far from zero has long labels.
    const int digits =
        4 + static_cast<int>(std::log10(std::max(std::abs(range.center()) / range.size(), 1.0)));
    const QCPAxisRect* area = axis_->axisRect();
    const int ticks = axis_->orientation() == Qt::Horizontal ? area->width() / std::max(85, 9 * digits)
                                                             : area->height() / 42;
    const double rough = range.size() / std::clamp(ticks, digits > 6 ? 2 : 3, 9);
    const double decade = std::pow(10.0, std::floor(std::log10(rough)));
    const double step = decade * pickClosest(rough / decade, {1, 2, 5, 10});
    return ruler_.wholeNumbers ? std::max(step, 1.0) : step;
  }

  QString getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/, int /*precision*/) override {
    return QString::number(tick / factor_, 'g', 15).replace('-', "−");
  }

 private:
  QCPAxis* axis_;
  Ruler ruler_;
  double factor_ = 1;
};

void configure(QCPAxis* axis, const Ruler& ruler, const Theme& theme, bool keepRange) {
  axis->setScaleType(ruler.logarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
  if (!keepRange) axis->setRange(ruler.range.low, ruler.range.high);
  axis->setLabel(Ticker::labelFor(ruler));
  // Within two decades, a log axis has too few powers of ten to be read by.
  if (ruler.logarithmic && axis->range().upper > 100 * axis->range().lower) {
    axis->setTicker(QSharedPointer<QCPAxisTickerLog>::create());
  } else {
    axis->setTicker(QSharedPointer<Ticker>::create(axis, ruler));
  }
  axis->setNumberFormat("g");
  axis->setBasePen(QPen(theme.muted, 1));
  axis->setTickPen(QPen(theme.muted, 1));
  axis->setTickLength(0, 4);
  axis->setSubTicks(false);
  axis->setTickLabelColor(theme.muted);
  axis->setTickLabelFont(plotFont(11));
  axis->setLabelColor(theme.text);
  axis->setLabelFont(plotFont());
  axis->grid()->setPen(QPen(theme.grid, 1));
  axis->grid()->setZeroLinePen(QPen(theme.grid, 1));
}

/// Qt takes seconds to stroke a long, jagged, wide polyline as one path, and milliseconds segment by segment.
class SegmentedGraph : public QCPGraph {
 public:
  using QCPGraph::QCPGraph;

 protected:
  void drawLinePlot(QCPPainter* painter, const QVector<QPointF>& points) const override {
    applyDefaultAntialiasingHint(painter);
    const auto drawable = [&](qsizetype index) {
      return index >= 0 && index < points.size() && std::isfinite(points[index].y());
    };
    for (qsizetype index = 0; index < points.size(); ++index) {
      if (!drawable(index)) continue;
      if (drawable(index + 1) && points[index] != points[index + 1]) {
        painter->drawLine(QLineF(points[index], points[index + 1]));
      } else if (!drawable(index - 1)) {
        painter->drawPoint(points[index]);
      }
    }
  }
};

/// A triangle over each mark, and its coordinate too where that would cover none of the `labelled` places.
void drawMarks(QCustomPlot* plot, const Curve& curve, const Ruler& across, const Theme& theme,
               std::vector<QRectF>& labelled) {
  constexpr std::size_t mostLabels = 12;
  for (const auto [x, y] : curve.marks) {
    const auto write = [&, x = x, y = y](const QString& text, const QColor& colour, int lift) {
      auto* item = new QCPItemText(plot);
      item->position->setCoords(x, y);
      // Near an edge a label turns inwards, since a clipped number would read as another.
      const double pixel = plot->xAxis->coordToPixel(x);
      const bool atLeft = lift > 0 && pixel < plot->axisRect()->left() + 35;
      const bool atRight = lift > 0 && pixel > plot->axisRect()->right() - 35;
      item->setPositionAlignment((atLeft ? Qt::AlignLeft : (atRight ? Qt::AlignRight : Qt::AlignHCenter)) |
                                 Qt::AlignBottom);
      item->setClipToAxisRect(lift == 0 || y > plot->yAxis->range().upper || y < plot->yAxis->range().lower);
      item->setPadding({0, 0, 0, lift});
      item->setText(text);
      item->setFont(plotFont(10));
      item->setColor(colour);
    };
    write("▼", theme.lines[1], 0);
    const double digits = std::log10(std::max(std::abs(x) / (across.range.high - across.range.low), 0.1));
    const QString text =
        QString::number(x, 'g', 5 + static_cast<int>(std::floor(digits))) + qString(" " + across.unit.text());
    const QRectF place = QFontMetricsF(plotFont(10))
                             .boundingRect(QRectF(), Qt::AlignCenter, text)
                             .adjusted(-4, 0, 4, 6)
                             .translated(plot->xAxis->coordToPixel(x), plot->yAxis->coordToPixel(y));
    if (labelled.size() == mostLabels ||
        std::ranges::any_of(labelled, [&](const QRectF& other) { return other.intersects(place); }))
      continue;
    labelled.push_back(place);
    write(text, theme.text, 11);
  }
}

/// Viridis, by Nathaniel Smith and Stéfan van der Walt (CC0), at nine even stops.
QCPColorGradient colourMap() {
  constexpr std::array stops{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                             0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
  QCPColorGradient gradient;
  for (std::size_t index = 0; index < stops.size(); ++index)
    gradient.setColorStopAt(static_cast<double>(index) / (stops.size() - 1), QColor(stops[index]));
  gradient.setNanHandling(QCPColorGradient::nhTransparent);
  return gradient;
}

}  // namespace

Canvas::Canvas() : plot_(new QCustomPlot) {
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->addWidget(plot_);
  plot_->setAccessibleName("Plot");
  plot_->setAccessibleDescription("Arrow keys pan, plus and minus zoom, and Home fits the data.");
  plot_->setFocusPolicy(Qt::StrongFocus);
  plot_->setInteractions(QCP::iRangeDrag);
  plot_->setAutoAddPlottableToLegend(false);
  plot_->axisRect()->setMinimumMargins({62, 8, 16, 0});
  plot_->installEventFilter(this);
  plot_->xAxis->setVisible(false);
  plot_->yAxis->setVisible(false);
  plot_->setBackground(currentTheme().base);

  for (QCPAxis* axis : {plot_->xAxis, plot_->yAxis}) {
    connect(axis, qOverload<const QCPRange&>(&QCPAxis::rangeChanged), this,
            [this, axis](const QCPRange& range) {
              const std::optional<Range> now = Range{range.lower, range.upper};
              if (!drawing_)
                Q_EMIT moved(axis == plot_->xAxis ? now : std::nullopt,
                             axis == plot_->yAxis ? now : std::nullopt);
            });
  }
}

void Canvas::holdRanges(bool x, bool y) {
  holdX_ = x;
  holdY_ = y;
}

void Canvas::draw(const Frame& frame, const Theme& theme, const QString& title) {
  const QScopedValueRollback drawing(drawing_, true);
  x_ = frame.x;
  y_ = frame.y;
  image_ = frame.colours.has_value();
  plot_->clearPlottables();
  plot_->clearItems();
  QCPLayoutGrid* grid = plot_->plotLayout();
  for (QCPLayoutElement* element : grid->elements(false)) {
    if (element && element != plot_->axisRect()) grid->remove(element);
  }
  grid->simplify();

  plot_->setBackground(theme.base);
  plot_->xAxis->setVisible(true);
  plot_->yAxis->setVisible(true);
  configure(plot_->xAxis, frame.x, theme, holdX_);
  configure(plot_->yAxis, frame.y, theme, holdY_);
  if (frame.colours) drawRaster(frame, *frame.colours, theme);
  if (!title.isEmpty()) {
    auto* heading = new QCPTextElement(plot_, title, plotFont(14));
    heading->setTextColor(theme.text);
    heading->setMargins({0, 8, 0, 0});
    grid->insertRow(0);
    grid->addElement(0, 0, heading);
  }
  if (!frame.remark.empty()) {
    auto* remark = new QCPItemText(plot_);
    remark->position->setType(QCPItemPosition::ptAxisRectRatio);
    remark->position->setCoords(0.5, 0.5);
    remark->setText(qString(frame.remark));
    remark->setFont(plotFont());
    remark->setColor(theme.muted);
  }
  // Laid out beforehand, since the number of ticks and the room for labels follow the size that the axes get.
  plot_->plotLayout()->setOuterRect(plot_->viewport());
  for (const auto phase :
       {QCPLayoutElement::upPreparation, QCPLayoutElement::upMargins, QCPLayoutElement::upLayout})
    plot_->plotLayout()->update(phase);
  drawCurves(frame, theme);
  plot_->replot();
}

void Canvas::drawCurves(const Frame& frame, const Theme& theme) {
  QCPLegend* legend = plot_->legend;
  legend->setVisible(frame.curves.size() > 1 && frame.curves.size() <= theme.lines.size());
  QColor backdrop = theme.base;
  backdrop.setAlpha(225);
  legend->setBrush(backdrop);
  legend->setBorderPen(QPen(theme.border));
  legend->setFont(plotFont(11));
  legend->setTextColor(theme.text);
  legend->setIconSize(18, 10);
  legend->setRowSpacing(0);
  plot_->axisRect()->insetLayout()->setMargins({6, 6, 6, 6});
  std::vector<QRectF> labelled;

  for (std::size_t index = 0; index < frame.curves.size(); ++index) {
    const Curve& curve = frame.curves[index];
    const QColor colour = theme.lines[index % theme.lines.size()];
    auto* graph = new SegmentedGraph(plot_->xAxis, plot_->yAxis);
    graph->setName(qString(curve.label));
    graph->setData({curve.x.begin(), curve.x.end()}, {curve.y.begin(), curve.y.end()}, true);
    graph->setAdaptiveSampling(false);
    graph->setAntialiased(!curve.envelope);
    graph->setPen(
        QPen(colour, curve.envelope || curve.x.size() > 600 ? 1 : 1.5, Qt::SolidLine, Qt::RoundCap));
    if (curve.x.size() <= 64) graph->setScatterStyle({QCPScatterStyle::ssDisc, colour, 5});
    if (legend->visible()) graph->addToLegend();
    drawMarks(plot_, curve, frame.x, theme, labelled);
  }
}

void Canvas::drawRaster(const Frame& frame, const Ruler& colours, const Theme& theme) {
  auto* bar = new QCPColorScale(plot_);
  plot_->plotLayout()->addElement(0, 1, bar);
  auto* margins = plot_->findChild<QCPMarginGroup*>();
  if (!margins) margins = new QCPMarginGroup(plot_);
  plot_->axisRect()->setMarginGroup(QCP::msTop | QCP::msBottom, margins);
  bar->setMarginGroup(QCP::msTop | QCP::msBottom, margins);
  bar->setBarWidth(12);
  bar->setMinimumMargins({0, 0, 8, 0});
  bar->setRangeDrag(false);
  bar->setRangeZoom(false);
  bar->setGradient(colourMap());
  bar->setDataRange({colours.range.low, colours.range.high});
  for (QCPAxis* side : bar->axis()->axisRect()->axes()) side->setBasePen(QPen(theme.muted));
  configure(bar->axis(), colours, theme, true);

  const Raster& raster = frame.raster;
  if (raster.cells.empty()) return;
  auto* map = new QCPColorMap(plot_->xAxis, plot_->yAxis);
  // A map's range runs between the centres of its outer cells.
  const auto centres = [](const Range& edges, int cells, bool logarithmic) {
    return QCPRange(along(edges, 0.5 / cells, logarithmic), along(edges, 1 - 0.5 / cells, logarithmic));
  };
  map->data()->setSize(raster.width, raster.height);
  map->data()->setRange(centres(raster.x, raster.width, frame.x.logarithmic),
                        centres(raster.y, raster.height, frame.y.logarithmic));
  auto cell = raster.cells.begin();
  for (int row = 0; row < raster.height; ++row) {
    for (int column = 0; column < raster.width; ++column) map->data()->setCell(column, row, *cell++);
  }
  map->setInterpolate(false);
  map->setColorScale(bar);
}

QSize Canvas::plotSize() const {
  return plot_->axisRect()->size().expandedTo({16, 16});
}

void Canvas::setFigureSize(QSize size) {
  plot_->setViewport({QPoint(), size});
}

QImage Canvas::toImage(QSize dots, double scale) {
  const QSize size = dots / scale;
  QImage image(dots, QImage::Format_RGB32);
  image.fill(Qt::white);
  QCPPainter painter(&image);
  painter.setMode(QCPPainter::pmNonCosmetic);
  painter.scale(scale, scale);
  plot_->toPainter(&painter, size.width(), size.height());
  return image;
}

/// Lines move sideways, and fit their height by themselves unless the user takes hold of that too.
Qt::Orientations Canvas::directionsAt(QPointF position, Qt::KeyboardModifiers modifiers) const {
  if (position.x() < plot_->axisRect()->left() || modifiers.testFlag(Qt::ControlModifier))
    return Qt::Vertical;
  const bool both = image_ && position.y() <= plot_->axisRect()->bottom();
  return both ? Qt::Horizontal | Qt::Vertical : Qt::Horizontal;
}

bool Canvas::handleKey(int key) {
  const auto change = [](QCPAxis* axis, double from, double to) {
    const Range range{axis->range().lower, axis->range().upper};
    const bool logarithmic = axis->scaleType() == QCPAxis::stLogarithmic;
    axis->setRange(along(range, from, logarithmic), along(range, to, logarithmic));
  };
  const auto zoom = [&](double margin) {
    change(plot_->xAxis, margin, 1 - margin);
    if (image_) change(plot_->yAxis, margin, 1 - margin);
  };
  switch (key) {
    case Qt::Key_Left: change(plot_->xAxis, -0.1, 0.9); break;
    case Qt::Key_Right: change(plot_->xAxis, 0.1, 1.1); break;
    case Qt::Key_Down: change(plot_->yAxis, -0.1, 0.9); break;
    case Qt::Key_Up: change(plot_->yAxis, 0.1, 1.1); break;
    case Qt::Key_Plus:
    case Qt::Key_Equal: zoom(0.25); break;
    case Qt::Key_Minus: zoom(-0.5); break;
    case Qt::Key_Home: Q_EMIT fitRequested(); break;
    default: return false;
  }
  plot_->replot();
  return true;
}

bool Canvas::eventFilter(QObject* /*watched*/, QEvent* event) {
  if (event->type() == QEvent::KeyPress) return handleKey(static_cast<QKeyEvent*>(event)->key());
  if (event->type() == QEvent::Leave) Q_EMIT pointed({});
  if (!event->isSinglePointEvent()) return false;
  const auto* pointer = static_cast<QSinglePointEvent*>(event);
  const QPointF position = pointer->position();
  const Qt::Orientations directions = directionsAt(position, pointer->modifiers());
  switch (event->type()) {
    case QEvent::Wheel: {
      // Handled here, since QCustomPlot zooms only inside the axes.
      const double factor = std::pow(0.8, static_cast<QWheelEvent*>(event)->angleDelta().y() / 120.0);
      if (directions.testFlag(Qt::Horizontal))
        plot_->xAxis->scaleRange(factor, plot_->xAxis->pixelToCoord(position.x()));
      if (directions.testFlag(Qt::Vertical))
        plot_->yAxis->scaleRange(factor, plot_->yAxis->pixelToCoord(position.y()));
      plot_->replot(QCustomPlot::rpQueuedReplot);
      return true;
    }
    case QEvent::MouseButtonPress:
      plot_->axisRect()->setRangeDrag(holdY_ ? directions | Qt::Vertical : directions);
      dragging_ = true;
      Q_EMIT clicked();
      break;
    case QEvent::MouseButtonRelease: dragging_ = false; break;
    case QEvent::MouseButtonDblClick: Q_EMIT fitRequested(); break;
    case QEvent::MouseMove: {
      const auto reading = [](const Ruler& ruler, double value) {
        return qString(ruler.name + " " + quantityText(value, ruler.unit));
      };
      const bool inside = plot_->xAxis->visible() && plot_->axisRect()->rect().contains(position.toPoint());
      Q_EMIT pointed(inside ? reading(x_, plot_->xAxis->pixelToCoord(position.x())) + "     " +
                                  reading(y_, plot_->yAxis->pixelToCoord(position.y()))
                            : QString());
      break;
    }
    default: break;
  }
  return false;
}

}  // namespace td
