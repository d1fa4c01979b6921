#include <QSlider>
#include <cmath>

#include "tests/support/window_driver.h"
#include "ui/plots/canvas.h"
#include "ui/plots/picture.h"

using namespace td;
using namespace td::test;

namespace {

constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

/// A canvas with a tensor drawn on it, and its pixels.
struct Drawing {
  explicit Drawing(const Tensor& data, const Arguments& options = {}) {
    const ViewPlan plan(data.description(), options);
    canvas.resize(700, 400);
    canvas.show();
    const auto picture = makePicture(data, nullptr, plan, {});
    for (int pass = 0; pass < 2; ++pass) {  // The first settles how large the axes are.
      frame = picture->reduce(
          {canvas.plotSize().width(), canvas.plotSize().height(), plan.xRange, plan.yRange}, {});
      canvas.draw(frame, lightTheme());
    }
    pixels = plotWidgetOf(&canvas)->grab().toImage();
  }

  /// Whether a pixel within two of this point of the data passes `test`.
  bool near(double x, double y, const std::function<bool(QColor)>& test) const {
    const QPoint centre = pixelOf(&canvas, x, y);
    for (int offset = 0; offset < 25; ++offset) {
      if (test(pixels.pixelColor(centre + QPoint(offset % 5 - 2, offset / 5 - 2)))) return true;
    }
    return false;
  }
  bool hasLineAt(double x, double y) const {
    return near(x, y, [](QColor colour) { return colour.blue() > colour.red() + 60; });
  }
  bool isBrightestAt(double x, double y) const {
    return near(x, y, [](QColor colour) { return colour.red() > 240 && colour.blue() < 60; });
  }

  Canvas canvas;
  Frame frame;
  QImage pixels;
};

}  // namespace

class PlotsTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void aSpikeHasItsFullHeightAtEveryZoom() {
    Values values(1'000'000);
    values[500'001] = 1;
    values[700'003] = -1;
    const Tensor data = tensorOf(values);
    QVERIFY(Drawing(data).hasLineAt(700'003, -1));
    QVERIFY(Drawing(data, {{"x_scale", "log"}}).hasLineAt(500'001, 1));
    for (const double reach : {499'000.0, 90'000.0, 11'111.0, 700.0, 5.0}) {
      const Drawing drawing(data, {{"x_range", Value::List{500'001 - reach, 500'001 + reach / 3}}});
      QVERIFY(drawing.hasLineAt(500'001, 1));
      QVERIFY(!drawing.hasLineAt(500'001 - reach / 2, 0.5));
    }
  }

  void valuesThatCannotBeDrawnMakeGaps() {
    const Drawing drawing(tensorOf({1, 2, notANumber, 4, 5, HUGE_VAL, 2, 3}));
    QVERIFY(drawing.hasLineAt(0.5, 1.5) && drawing.hasLineAt(3.5, 4.5) && drawing.hasLineAt(6.5, 2.5));
    QVERIFY(!drawing.hasLineAt(2, 3) && !drawing.hasLineAt(5, 3.5));
    QCOMPARE(drawing.frame.y.range.low, 0.8);
    QCOMPARE(drawing.frame.y.range.high, 5.2);

    const Tensor mixed = tensorOf({1, 10, -5, 100, 1000});
    const Drawing logarithmic(mixed, {{"y_scale", "log"}});
    QVERIFY(logarithmic.hasLineAt(3.5, std::sqrt(1e5)) && !logarithmic.hasLineAt(2, std::sqrt(1e3)));
    QVERIFY(Drawing(mixed).hasLineAt(2, -5));
    QCOMPARE(Drawing(tensorOf({})).frame.remark, "There are no values");
  }

  void aWrappedSpectrumIsDrawnInRisingFrequency() {
    const Tensor spectrum = compute("fft", {compute("calibrate", {tensorOf({0, 1, 0, -1})}, {{"fs", 4}})});
    const Plotted plotted =
        plottedIn(&std::make_unique<Drawing>(spectrum, Arguments{{"part", "imag"}})->canvas);
    QCOMPARE(plotted.x, Values({-2, -1, 0, 1}));
    QCOMPARE(plotted.y, Values({0, 2, 0, -2}));
    const Tensor shuffled =
        compute("calibrate", {tensorOf({3, 4, 1, 2})}, {{"coords", Value::List{30, 45, 10, 20}}});
    QCOMPARE(Drawing(shuffled).frame.curves[0].y, Values({1, 2, 3, 4}));
  }

  void anImageKeepsItsPeaksWhereTheyBelong() {
    Values values(std::size_t{1500} * 2000);
    values[std::size_t{1100} * 2000 + 301] = 1;
    const Tensor image(arrayOf(values).reshaped({1500, 2000}));
    QVERIFY(Drawing(image).isBrightestAt(301, 1100));
    QVERIFY(!Drawing(image).isBrightestAt(301, 400));
    QVERIFY(Drawing(image, {{"y_scale", "log"}}).isBrightestAt(301, 1100));
    const Drawing zoomed(image, {{"x_range", Value::List{298, 306}}, {"y_range", Value::List{1090, 1105}}});
    QVERIFY(zoomed.isBrightestAt(301.4, 1100.4) && !zoomed.isBrightestAt(301.6, 1100) &&
            !zoomed.isBrightestAt(301, 1099.2));

    const Tensor uneven = compute("calibrate", {Tensor(arrayOf({0, 1, 0, 0, 0, 0}).reshaped({2, 3}))},
                                  {{"axis", 1}, {"coords", Value::List{100, 20, 0}}});
    const Drawing placed(uneven, {{"kind", "image"}});
    QVERIFY(placed.isBrightestAt(55, 0) && placed.isBrightestAt(12, 0) && !placed.isBrightestAt(65, 0));
  }

  void axesTakeSiPrefixes() {
    const Drawing drawing(compute("welch", {tensorOf(Values(64, 1))}, {{"fs", 2e6}}));
    QCOMPARE(plottedIn(&drawing.canvas).xLabel, "frequency (MHz)");
  }

  void aSliderStepsThroughAnAxisThatIsNotShown() {
    WindowDriver driver;
    driver.enter(
        "ws.plot(td.tensor(np.arange(24).reshape(3, 2, 4), ['run', 'channel', 'x']), x='x', y='channel')");
    QTRY_COMPARE(driver.panels().size(), 1);
    QTRY_COMPARE(plottedIn(driver.panels()[0]).y, Values({0, 1, 2, 3}));
    QTest::keyClick(driver.shown<QSlider>(), Qt::Key_End);
    QTRY_COMPARE(plottedIn(driver.panels()[0]).y, Values({16, 17, 18, 19}));
    QTRY_VERIFY(driver.transcript().endsWith(R"(view1.set(at={"run": 2}))"));
  }
};

int main(int count, char** arguments) {
  runWindowTests(PlotsTest(), count, arguments);
}
#include "test_plots.moc"
