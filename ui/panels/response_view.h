#pragma once

#include <QWidget>

#include "engine/views/ruler.h"
#include "ui/common/session.h"

namespace td {

/// A filter's gain over the spectrum of its input. Dragging an edge previews the step, and is one edit.
class ResponseView : public QWidget {
 public:
  ResponseView(Session& session, StepId step);

  /// The place of a frequency across the widget.
  double pixelOf(double frequency) const;
  bool hasSpectrum() const { return !spectrum_.levels.empty(); }

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;

 private:
  struct Spectrum {
    Axis frequencies = {};
    std::vector<double> levels = {};  ///< In decibels below the highest.
  };

  static Spectrum spectrumOf(const Tensor& input, const Arguments& settings, const Progress& progress);
  void follow();
  QRectF area() const;
  double heightOf(double decibels) const;
  std::optional<std::string> edgeAt(double pixel) const;
  void paintGrid(QPainter& painter) const;
  void paintCurves(QPainter& painter) const;

  Session& session_;
  StepId step_;
  std::function<double(double)> gain_;
  std::map<std::string, double> edges_;
  std::optional<std::string> dragged_;
  Spectrum spectrum_;
  Ruler across_;
  Value::List estimatedFor_;
  Errand estimating_;
};

}  // namespace td
