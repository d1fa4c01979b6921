#include "ui/plots/axis_style.h"

#include <qcustomplot.h>

#include "ui/common/widgets.h"
#include "ui/plots/annotations.h"
#include "ui/plots/readings.h"

namespace td {
namespace {

bool statesUnit(const Ruler& ruler) {
  return ruler.label.ends_with(')') || ruler.label.ends_with(']');
}

/// Writes ticks with an SI prefix where the plain numbers would be long, and keeps the axis's label in step.
class Ticker : public QCPAxisTicker {
 public:
  Ticker(QCPAxis* axis, Ruler ruler) : axis_(axis), ruler_(std::move(ruler)) {}

  void generate(const QCPRange& range, const QLocale& locale, QChar format, int precision,
                QVector<double>& ticks, QVector<double>* subTicks, QVector<QString>* labels) override {
    const Prefix prefix(std::max(std::abs(range.lower), std::abs(range.upper)),
                        statesUnit(ruler_) ? Unit() : ruler_.unit);
    factor_ = prefix.factor;
    axis_->setLabel(labelFor(axis_, ruler_, prefix.symbol));
    QCPAxisTicker::generate(range, locale, format, precision, ticks, subTicks, labels);
  }

  /// In two lines where one would be clipped.
  static QString labelFor(const QCPAxis* axis, const Ruler& ruler, const QString& prefix = {}) {
    QString name = qString(ruler.label.empty() ? ruler.name : ruler.label);
    if (ruler.unit.empty() || statesUnit(ruler)) return name;
    const QString unit = "(" + prefix + qString(ruler.unit.text()) + ")";
    const QString whole = name + " " + unit;
    const bool fits =
        axis->orientation() == Qt::Horizontal ||
        QFontMetrics(plotFont()).horizontalAdvance(whole) <= axis->parentPlot()->viewport().height() - 32;
    return fits ? whole : name + "\n" + unit;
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
    if (ruler_.labels) {
      const auto index = static_cast<std::size_t>(std::max(tick, 0.0));
      if (tick < 0 || index >= ruler_.labels->size()) return {};
      return QFontMetrics(plotFont(11)).elidedText(qString((*ruler_.labels)[index]), Qt::ElideMiddle, 75);
    }
    return QString::number(tick / factor_, 'g', 15).replace('-', "−");
  }

 private:
  QCPAxis* axis_;
  Ruler ruler_;
  double factor_ = 1;
};

}  // namespace

void styleAxis(QCPAxis* axis, const Ruler& ruler, const Theme& theme) {
  axis->setScaleType(ruler.logarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
  axis->setRangeReversed(ruler.downward);
  axis->setRange(ruler.range.low, ruler.range.high);
  axis->setLabel(Ticker::labelFor(axis, ruler));
  // Within two decades, a log axis has too few powers of ten to be read by.
  if (ruler.logarithmic && axis->range().upper > 100 * axis->range().lower) {
    axis->setTicker(QSharedPointer<QCPAxisTickerLog>::create());
  } else {
    axis->setTicker(QSharedPointer<Ticker>::create(axis, ruler));
  }
  axis->setNumberFormat("gb");
  axis->setNumberPrecision(ruler.logarithmic ? 0 : 6);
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

}  // namespace td
