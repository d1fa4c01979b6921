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
  const ViewPlan plan(request.data.main().description(), request.options);
  const auto picture = makePicture(request.data, plan, true, {});

  QImage image;
  QSize inside = dots;
  // The first pass settles how much the axes leave, so that the second has a cell or column for each dot.
  for (const bool last : {false, true}) {
    const Frame frame = picture->reduce({inside.width(), inside.height(), plan.framing}, {});
    const auto draw = [&] {
      Canvas canvas;
      canvas.setFigureSize(dots / scale);
      canvas.draw(frame, lightTheme(), qString(plan.title));
      inside = (canvas.plotSize() * scale - QSize(1, 1)).expandedTo({2, 2});
      if (last) image = canvas.toImage(dots, scale);
    };
    const bool onGuiThread = QThread::currentThread() == qApp->thread();
    QMetaObject::invokeMethod(qApp, draw, onGuiThread ? Qt::DirectConnection : Qt::BlockingQueuedConnection);
  }
  image.setDotsPerMeterX(qRound(request.dotsPerInch * 1000 / millimetresPerInch));
  image.setDotsPerMeterY(image.dotsPerMeterX());
  writeAtomically(request.path, [&](const std::filesystem::path& temporary) {
    QImageWriter writer(qString(temporary.string()), "png");
    if (!writer.write(image)) throw FileError("cannot write: {}", writer.errorString().toStdString());
  });
}

}  // namespace td
