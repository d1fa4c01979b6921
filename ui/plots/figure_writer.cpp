#include "ui/plots/figure_writer.h"

#include <QApplication>
#include <QImageWriter>
#include <QThread>

#include "engine/base/text.h"
#include "engine/io/atomic_write.h"
#include "ui/common/widgets.h"
#include "ui/plots/canvas.h"
#include "ui/plots/picture.h"

namespace td {

void writeFigure(const FigureRequest& request) {
  if (lowerCase(request.path.extension().string()) != ".png") {
    throw UnsupportedError("{}: figures are saved as .png", request.path.string());
  }
  constexpr double logicalDotsPerInch = 96;
  const double scale = request.dotsPerInch / logicalDotsPerInch;
  const QSizeF inches = QSizeF(request.widthMillimetres, request.heightMillimetres) / millimetresPerInch;
  const QSize dots = (inches * request.dotsPerInch).toSize();
  // The axes and their labels take this much at most. An image with more cells than dots would lose some.
  const QSize margins = (QSizeF(190, 85) * scale).toSize();

  const ViewPlan plan(request.data.description(), request.options);
  const QSize reduced = plan.image ? (dots - margins).expandedTo({16, 16}) : dots;
  const Frame frame = makePicture(request.data, request.marks, plan, {})
                          ->reduce({reduced.width(), reduced.height(), plan.xRange, plan.yRange}, {});

  QImage image;
  const auto draw = [&] {
    Canvas canvas;
    canvas.setFigureSize(dots / scale);
    canvas.draw(frame, lightTheme(), qString(plan.title));
    image = canvas.toImage(dots, scale);
  };
  const bool onGuiThread = QThread::currentThread() == qApp->thread();
  QMetaObject::invokeMethod(qApp, draw, onGuiThread ? Qt::DirectConnection : Qt::BlockingQueuedConnection);
  image.setDotsPerMeterX(qRound(request.dotsPerInch * 1000 / millimetresPerInch));
  image.setDotsPerMeterY(image.dotsPerMeterX());
  writeAtomically(request.path, [&](const std::filesystem::path& temporary) {
    QImageWriter writer(qString(temporary.string()), "png");
    if (!writer.write(image)) throw FileError("cannot write: {}", writer.errorString().toStdString());
  });
}

}  // namespace td
