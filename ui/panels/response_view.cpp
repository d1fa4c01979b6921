#include "ui/panels/response_view.h"

#include <QMouseEvent>
#include <QPainter>

#include "engine/device/device.h"
#include "engine/operation/settings.h"
#include "engine/tensor/host_copy.h"
#include "engine/tensor/units/conversion.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace td {
namespace {

constexpr double deepestLevel = -100;
constexpr double highestLevel = 10;

QString frequencyText(double frequency, const Unit& unit, int digits) {
  // Here a thousand is worth a prefix already.
  const auto [prefixed, factor] =
      withSuitedPrefix(unit, std::abs(frequency) >= 1e3 ? std::max(std::abs(frequency), 1e4) : 1);
  return QString::number(frequency / factor, 'g', digits).replace('-', "−") +
         (unit.inHertz() ? " " + qString(prefixed.text()) : "");
}

}  // namespace

ResponseView::ResponseView(Session& session, StepId step) : session_(session), step_(step) {
  setObjectName("response");
  setAccessibleName("Response of the filter");
  setToolTip("The filter's gain, over the spectrum of its input. Drag an edge to move it.");
  setFixedHeight(132);
  setMouseTracking(true);
  connect(&session_, &Session::changed, this, &ResponseView::follow);
  follow();
}

/// Of the middle of a long recording, and the mean of a few of its channels.
ResponseView::Spectrum ResponseView::spectrumOf(const Tensor& input, const Arguments& settings,
                                                const Progress& progress) {
  constexpr std::int64_t mostSamples = 1 << 19;
  constexpr std::int64_t mostLines = 8;
  Description part = input.description();
  Array samples = input.array();
  const int along = part.axisIndex(settings.at("axis"));
  for (int axis = 0, lines = 1; axis < part.rank(); ++axis) {
    const std::int64_t count =
        std::min(samples.extent(axis), axis == along ? mostSamples : mostLines / lines);
    const std::int64_t first = (samples.extent(axis) - count) / 2;
    samples = samples.sliced(axis, first, count);
    part.axes[axis] = part.axes[axis].sliced(first, count, 1);
    if (axis != along) lines *= static_cast<int>(std::max<std::int64_t>(count, 1));
  }
  part.type = promote(fractionalType(part.type), DType::float64);
  part.device = hostDevice;
  part.unit = {};
  part.attributes.erase("kind");
  const Tensor densities =
      execute(operationNamed("welch"), {Tensor(packedCopy(onHost(samples, progress), part.type), part)},
              {{"axis", along}, {"fs", settings.at("fs")}}, {}, progress)[0];
  const std::vector<double> all = valuesOf(densities.array().withAxisMoved(along, -1));
  Spectrum spectrum{densities.axis(along), std::vector<double>(densities.axis(along).size)};
  for (std::size_t index = 0; index < all.size(); ++index)
    spectrum.levels[index % spectrum.levels.size()] += std::isnan(all[index]) ? 0 : all[index];
  const double highest = std::max(std::ranges::max(spectrum.levels), std::numeric_limits<double>::min());
  for (double& level : spectrum.levels) level = 10 * std::log10(level / highest);
  // Mirrored edges are distances from the carrier.
  if (lookUp(settings, "mirror") == true) spectrum.frequencies.base = 0;
  return spectrum;
}

void ResponseView::follow() {
  if (!session_.document().steps.contains(step_)) return;
  const Step& step = *session_.document().steps.at(step_);
  const StepStatus& status = session_.snapshot().status(step_);
  gain_ = status.gain;
  edges_.clear();
  for (const Parameter& each : step.operation->parameters) {
    const Value& resolved = lookUp(status.resolved, each.name);
    if (each.quantity == Quantity::frequency && resolved.isNumber()) edges_[each.name] = resolved.real();
  }
  update();

  const Output source = step.inputs.at(0);
  const StepStatus& input = session_.snapshot().status(source.step);
  const Results results = gain_ && input.state == JobState::done ? input.results.lock() : nullptr;
  const Value::List wanted{static_cast<std::int64_t>(source.step),
                           source.index,
                           input.generation,
                           input.renewals / 15,  // About twice a second, on live data.

                           lookUp(status.resolved, "axis"),
                           lookUp(status.resolved, "fs"),
                           lookUp(status.resolved, "mirror")};
  if (!results || std::exchange(estimatedFor_, wanted) == wanted) return;
  estimating_.start("Spectrum for a filter", [this, data = results->at(source.index),
                                              settings = status.resolved](const Progress& progress) {
    return [this, spectrum = spectrumOf(data, settings, progress)] {
      spectrum_ = spectrum;
      const Axis& axis = spectrum_.frequencies;
      const bool oneSided = axis.first == 0;
      across_ = {.unit = axis.unit,
                 .logarithmic = oneSided,
                 .range = {axis.coordinate(0), axis.coordinate(axis.size - 1)}};
      if (oneSided) across_.range.low = std::min(axis.spacing, across_.range.high / 100);
      for (const auto& [name, edge] : oneSided ? edges_ : decltype(edges_)())
        across_.range.low = std::min(across_.range.low, edge / 2);
      update();
    };
  });
}

QRectF ResponseView::area() const {
  return QRectF(rect()).adjusted(0.5, 0.5, -0.5, -16.5);
}

double ResponseView::pixelOf(double frequency) const {
  return area().left() + std::clamp(across_.fractionOf(frequency), 0.0, 1.0) * area().width();
}

double ResponseView::heightOf(double decibels) const {
  const double share =
      (std::clamp(decibels, deepestLevel - 1, highestLevel) - deepestLevel) / (highestLevel - deepestLevel);
  return area().bottom() - share * area().height();
}

void ResponseView::paintGrid(QPainter& painter) const {
  const Theme& theme = currentTheme();
  std::vector<double> ticks;
  const auto [low, high] = across_.range;
  if (across_.logarithmic) {
    for (auto decade = static_cast<int>(std::ceil(std::log10(low))); std::pow(10, decade) <= high; ++decade)
      ticks.push_back(std::pow(10, decade));
  } else {
    const double decade = std::pow(10, std::floor(std::log10((high - low) / 3)));
    const double step = std::ceil((high - low) / 4 / decade) * decade;
    for (auto count = std::llround(std::ceil(low / step)); static_cast<double>(count) * step <= high; ++count)
      ticks.push_back(static_cast<double>(count) * step);
  }
  double free = 0;
  for (const double tick : ticks) {
    const double place = pixelOf(tick);
    painter.setPen(theme.grid);
    painter.drawLine(QLineF(place, area().top(), place, area().bottom()));
    const QString text = frequencyText(tick, across_.unit, 9);
    const double length = painter.fontMetrics().horizontalAdvance(text);
    const double left = std::max(std::min(place - length / 2, width() - length), 0.0);
    if (left < free) continue;
    painter.setPen(theme.muted);
    painter.drawText(QPointF(left, height() - 3), text);
    free = left + length + 8;
  }
  painter.setPen(theme.grid);
  for (const double level : {0, -40, -80})
    painter.drawLine(QLineF(area().left(), heightOf(level), area().right(), heightOf(level)));
}

void ResponseView::paintCurves(QPainter& painter) const {
  const Theme& theme = currentTheme();
  const Axis& bins = spectrum_.frequencies;
  QPolygonF spectrum{area().bottomLeft()};
  std::vector<double> places;
  const auto columns = static_cast<int>(area().width());
  for (int column = 0; column <= columns; ++column) {
    const auto at = [&](double offset) { return across_.at((column + offset) / columns); };
    // The highest in each column, so that no tone is lost.
    const auto levels = spectrum_.levels.begin();
    spectrum << QPointF(
        area().left() + column,
        heightOf(*std::max_element(levels + bins.nearest(at(-0.5)), levels + bins.nearest(at(0.5)) + 1)));
    places.insert(places.end(), {at(0), at(0.5)});
  }
  QColor shade = theme.muted;
  shade.setAlpha(80);
  painter.setPen(Qt::NoPen);
  painter.setBrush(shade);
  painter.drawPolygon(spectrum << area().bottomRight());
  if (!gain_) return;

  // A notch may be narrower than a pixel.
  for (const auto& [name, edge] : edges_) places.push_back(edge);
  std::ranges::sort(places);
  QPolygonF response;
  for (const double place : places)
    response << QPointF(pixelOf(place), heightOf(20 * std::log10(gain_(place))));
  painter.setPen(QPen(theme.accent, 1.6));
  painter.drawPolyline(response);
  painter.setBrush(theme.base);
  for (const auto& [name, edge] : edges_) {
    const double place = pixelOf(edge);
    painter.setPen(QPen(theme.accent, 1, Qt::DashLine));
    painter.drawLine(QLineF(place, area().top(), place, area().bottom()));
    painter.setPen(QPen(theme.accent, 1.4));
    painter.drawRoundedRect(QRectF(place - 3, area().center().y() - 9, 6, 18), 2, 2);
  }
}

void ResponseView::paintEvent(QPaintEvent* /*event*/) {
  const Theme& theme = currentTheme();
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  QFont small = font();
  small.setPixelSize(10);
  painter.setFont(small);
  painter.setPen(theme.border);
  painter.setBrush(theme.base);
  painter.drawRect(area());
  if (!hasSpectrum() || !(across_.range.low < across_.range.high)) return;
  paintGrid(painter);
  painter.setClipRect(area());
  paintCurves(painter);
  painter.setPen(theme.muted);
  for (const auto& [level, text] : {std::pair(0, "0 dB"), {-40, "−40"}, {-80, "−80"}})
    painter.drawText(QPointF(area().left() + 4, heightOf(level) + 11), text);
}

std::optional<std::string> ResponseView::edgeAt(double pixel) const {
  constexpr double reach = 8;
  const auto distance = [&](const auto& edge) { return std::abs(pixelOf(edge.second) - pixel); };
  const auto nearest = std::ranges::min_element(edges_, {}, distance);
  return hasSpectrum() && nearest != edges_.end() && distance(*nearest) <= reach
             ? std::optional(nearest->first)
             : std::nullopt;
}

void ResponseView::mousePressEvent(QMouseEvent* event) {
  if (event->button() == Qt::LeftButton) dragged_ = edgeAt(event->position().x());
}

void ResponseView::mouseMoveEvent(QMouseEvent* event) {
  const double pixel = event->position().x();
  setCursor(dragged_ || edgeAt(pixel) ? Qt::SizeHorCursor : Qt::ArrowCursor);
  if (!dragged_) return;
  const double share = std::clamp((pixel - area().left()) / area().width(), 0.0, 1.0);
  // To the digit that a pixel is worth.
  const double digit =
      std::pow(10, std::floor(std::log10(across_.at(share + 1 / area().width()) - across_.at(share))));
  const double frequency = QString::number(std::round(across_.at(share) / digit) * digit, 'g', 14).toDouble();
  // A place that the filter cannot take is passed over, and the edge stays where it last could be.
  const std::optional<Error> refusal = session_.tryEdit(
      [&](Workspace& workspace) { workspace.preview({step_, {{*dragged_, plainNumber(frequency)}}}); });
  Q_EMIT session_.remarked(refusal ? refusal->what() : frequencyText(frequency, across_.unit, 9));
}

void ResponseView::mouseReleaseEvent(QMouseEvent* /*event*/) {
  if (std::exchange(dragged_, std::nullopt)) session_.edit(&Workspace::settle);
}

}  // namespace td
