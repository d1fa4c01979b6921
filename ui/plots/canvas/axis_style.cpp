#include "ui/plots/canvas/axis_style.h"

#include <qcustomplot.h>

#include "engine/tensor/units/conversion.h"
#include "ui/common/widgets.h"
#include "ui/plots/canvas/annotations.h"

namespace td {
namespace {

bool statesUnit(const Ruler& ruler) {
  return ruler.label.ends_with(')') || ruler.label.ends_with(']');
}

/// Writes ticks with an SI prefix where the plain numbers would be long, and keeps the axis's label in step.
class Ticker : public QCPAxisTicker {
 public:
  Ticker(QCPAxis* axis, Ruler ruler, AxisScale scale) : axis_(axis), ruler_(std::move(ruler)), scale_(scale) {
    ruler_.logarithmic &= !scale.inExponents;
    ruler_.wholeNumbers |= scale.inExponents;
  }

  void generate(const QCPRange& range, const QLocale& locale, QChar format, int precision,
                QVector<double>& ticks, QVector<double>* subTicks, QVector<QString>* labels) override {
    // A narrow range far from zero is counted from a round number, which the label states.
    const bool isPlain = scale_.unit == 1 && !scale_.inExponents;
    const bool far =
        isPlain && !ruler_.logarithmic && !ruler_.labels && std::abs(range.center()) > 1e5 * range.size();
    const double decade = std::pow(10.0, std::ceil(std::log10(range.size())));
    offset_ = far ? std::floor(range.lower / decade) * decade : 0;
    Ruler shown = ruler_;
    if (isPlain && !ruler_.places)
      std::tie(shown.unit, factor_) =
          withSuitedPrefix(statesUnit(ruler_) ? Unit() : ruler_.unit,
                           std::max(std::abs(range.lower - offset_), std::abs(range.upper - offset_)));
    const QString origin =
        qString(fmt::format(" from {:.15g} {}", offset_, ruler_.unit.text())).replace('-', "−");
    axis_->setLabel(labelFor(axis_, shown, far ? origin : ""));
    QCPAxisTicker::generate(range, locale, format, precision, ticks, subTicks, labels);
  }

  /// In several lines where one would be clipped. A very long name is shortened, but never its unit.
  static QString labelFor(const QCPAxis* axis, const Ruler& ruler, const QString& origin = {}) {
    const QSize page = axis->parentPlot()->viewport().size();
    const int room =
        std::max(axis->orientation() == Qt::Horizontal ? page.width() - 70 : page.height() - 40, 60);
    const QFontMetrics metrics(plotFont());
    QStringList words =
        metrics.elidedText(qString(ruler.label.empty() ? ruler.name : ruler.label), Qt::ElideMiddle, 2 * room)
            .split(' ');
    if (!ruler.unit.empty() && !statesUnit(ruler)) words << "(" + qString(ruler.unit.text()) + ")";
    if (!origin.isEmpty()) words << origin.trimmed();
    QStringList lines{words.takeFirst()};
    for (const QString& word : words) {
      if (metrics.horizontalAdvance(lines.last() + " " + word) <= room) {
        lines.last() += " " + word;
      } else {
        lines << word;
      }
    }
    return lines.join('\n');
  }

 protected:
  /// On a log axis, 1, 2 and 5 in each decade, as long as that gives a few.
  QVector<double> createTickVector(double step, const QCPRange& range) override {
    if (ruler_.places) return namedTicks(range);
    if (!ruler_.logarithmic || range.upper < 10 * range.lower || range.upper > 1e4 * range.lower)
      return QCPAxisTicker::createTickVector(step, range);
    QVector<double> ticks;
    const auto first = static_cast<int>(std::floor(std::log10(range.lower)));
    for (int decade = first; decade <= first + 5; ++decade) {
      for (const double digit : {1, 2, 5}) ticks.append(digit * std::pow(10.0, decade));
    }
    return ticks;
  }

  /// Every one that there is room for, in steps that keep 1 kHz among them.
  QVector<double> namedTicks(const QCPRange& range) const {
    const std::vector<double>& places = ruler_.places->values;
    const auto inView = std::ranges::count_if(places, [&](double place) { return range.contains(place); });
    const int room = std::max(axis_->orientation() == Qt::Horizontal ? axis_->axisRect()->width() / 40
                                                                     : axis_->axisRect()->height() / 20,
                              1);
    std::int64_t stride = 1;
    while (inView > room * stride) stride = stride == 1 ? 3 : 2 * stride;
    const std::int64_t anchor = std::ranges::lower_bound(places, 999.0) - places.begin();
    QVector<double> ticks;
    for (std::int64_t index = anchor % stride; index < std::ssize(places); index += stride)
      ticks.append(places[index]);
    return ticks;
  }

  double getTickStep(const QCPRange& range) override {
    const QCPAxisRect* area = axis_->axisRect();
    const bool across = axis_->orientation() == Qt::Horizontal;
    const double rough = range.size() / std::clamp(across ? area->width() / 85 : area->height() / 42, 3, 9) /
                         (ruler_.labels ? 2.5 : 1);
    const double decade = std::pow(10.0, std::floor(std::log10(rough)));
    const double closest = pickClosest(rough / decade, {1, 2, 5, 10});
    // Or else the first larger step at which the labels keep clear of each other.
    double step = 0;
    for (const double digits : {1, 2, 5, 10, 20, 50}) {
      step = ruler_.wholeNumbers ? std::max(digits * decade, 1.0) : digits * decade;
      if (digits >= closest &&
          (!across || widestLabel(range, step) + 8 <= step / range.size() * area->width()))
        break;
    }
    return step;
  }

  int widestLabel(const QCPRange& range, double step) {
    const double first = std::ceil(range.lower / step);
    const double last = std::floor(range.upper / step);
    int widest = 0;
    for (const double count : {first, first + 1, last - 1, last})
      widest = std::max(widest,
                        QFontMetrics(plotFont(11)).horizontalAdvance(getTickLabel(count * step, {}, {}, 0)));
    return widest;
  }

  QString getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/, int /*precision*/) override {
    if (ruler_.labels) {
      const auto index = static_cast<std::size_t>(
          ruler_.places ? static_cast<double>(std::ranges::lower_bound(ruler_.places->values, tick) -
                                              ruler_.places->values.begin())
                        : std::max(tick, 0.0));
      if (tick < 0 || index >= ruler_.labels->size()) return {};
      return QFontMetrics(plotFont(11)).elidedText(qString((*ruler_.labels)[index]), Qt::ElideMiddle, 75);
    }
    if (scale_.inExponents) return QString("1e%1").arg(qRound(tick)).replace('-', "−");
    if (scale_.unit != 1) return QString::number(tick * scale_.unit, 'g', 12).replace('-', "−");
    // Counting from the offset leaves the rounding of the larger number.
    const double shown = (tick - offset_) / factor_;
    const bool rounding = std::abs(tick - offset_) < 1e-15 * std::abs(offset_);
    return QString::number(rounding ? 0 : shown, 'g', offset_ != 0 ? 4 : (std::abs(shown) >= 1e7 ? 7 : 15))
        .replace('-', "−");
  }

 private:
  QCPAxis* axis_;
  Ruler ruler_;
  AxisScale scale_;
  double factor_ = 1;
  double offset_ = 0;
};

}  // namespace

AxisScale::AxisScale(const Ruler& ruler) {
  const double largest = std::max(std::abs(ruler.range.low), std::abs(ruler.range.high));
  inExponents = ruler.logarithmic && (largest > 1e150 || ruler.range.low < 1e-150);
  if (!ruler.logarithmic && (largest > 1e150 || largest < 1e-150))
    unit = std::pow(10, std::max(std::floor(std::log10(largest)), -307.0));
}

void AxisScale::setRange(QCPAxis* axis, const Range& range) const {
  // It also refuses ends whose ratio overflows.
  const auto end = [&](double value) { return std::abs((*this)(value)) < 1e-155 ? 0 : (*this)(value); };
  axis->setRange(end(range.low), end(range.high));
}

AxisScale styleAxis(QCPAxis* axis, const Ruler& ruler, const Theme& theme) {
  const AxisScale scale(ruler);
  const bool logarithmic = ruler.logarithmic && !scale.inExponents;
  axis->setScaleType(logarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
  axis->setRangeReversed(ruler.downward);
  scale.setRange(axis, ruler.range);
  axis->setLabel(Ticker::labelFor(axis, ruler));
  // Within two decades, a log axis has too few powers of ten to be read by.
  if (logarithmic && !ruler.places && axis->range().upper > 100 * axis->range().lower) {
    axis->setTicker(QSharedPointer<QCPAxisTickerLog>::create());
  } else {
    axis->setTicker(QSharedPointer<Ticker>::create(axis, ruler, scale));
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
  return scale;
}

}  // namespace td
