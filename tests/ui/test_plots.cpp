#include <QSlider>
#include <cmath>
#include <numbers>
#include <random>

#include "engine/publish/figure.h"
#include "tests/support/window_driver.h"
#include "ui/plots/canvas/colour_map.h"
#include "ui/plots/canvas/readings.h"
#include "ui/plots/picture.h"

using namespace td;
using namespace td::test;

namespace {

constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

/// A canvas with a tensor drawn on it, and its pixels.
struct Rendering {
  explicit Rendering(const Tensor& data, const Arguments& options = {},
                     const std::vector<Tensor>& overlays = {}) {
    const ViewPlan plan(data.description(), options);
    canvas.resize(700, 400);
    canvas.show();
    ViewData all{{{"data", data}}};
    for (const Tensor& overlay : overlays) all.series.push_back({"overlay", overlay});
    const auto picture = makePicture(all, plan, true, {});
    for (int pass = 0; pass < 2; ++pass) {  // The first settles how large the axes are.
      frame = picture->reduce({canvas.plotSize().width(), canvas.plotSize().height(), plan.framing}, {});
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

  QRgb colourAt(double x, double y) const { return pixels.pixel(pixelOf(&canvas, x, y)); }

  Canvas canvas;
  Frame frame;
  QImage pixels;
};

/// Zeros, but for the given elements.
Tensor sparse(const Shape& shape, const std::map<std::int64_t, float>& elements) {
  const MutableArray array = allocateOnHost(shape, DType::float32);
  std::fill_n(array.data<float>(), array.size(), 0.0F);
  for (const auto& [place, value] : elements) array.data<float>()[place] = value;
  return Tensor(array);
}

Tensor complexOf(const Values& real, const Values& imaginary) {
  return compute(
      "add", {tensorOf(real), compute("multiply", {tensorOf(imaginary)}, {{"y", std::complex(0.0, 1.0)}})});
}

Tensor described(const Values& values, std::vector<Axis> axes, const char* unit = "") {
  const Description description{.axes = std::move(axes), .unit = Unit(unit)};
  return {arrayOf(values).reshaped(description.shape()), description};
}

}  // namespace

class PlotsTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void aMarkerReadsAToneBetweenTheBins() {
    for (const auto& [window, decibels, bins] : {std::tuple("hann", 0.005, 0.002),
                                                 {"boxcar", 0.03, 0.005},
                                                 {"blackman", 0.04, 0.01},
                                                 {"flattop", 0.02, 0.01}}) {
      for (const auto& [frequency, padded] : {std::pair(200.0, 1000),
                                              {200.2, 1000},
                                              {200.5, 1000},
                                              {200.85, 1000},
                                              {200.3, 1200},
                                              {200.3, 8000}}) {
        Values samples(1000);
        for (int index = 0; index < 1000; ++index)
          samples[index] = 2 * std::cos(2 * std::numbers::pi * frequency * index / 1000);
        const Tensor spectrum =
            compute("spectrum", {tensorOf(samples)},
                    {{"fs", 1000}, {"window", window}, {"scaling", "amplitude"}, {"nfft", padded}});
        const Reading mark =
            Rendering(spectrum, {{"peaks", 1}, {"y_scale", "db"}}).frame.curves.at(0).marks.at(0);
        // With padding, the lobe is only nearly that of the model.
        QVERIFY2(std::abs(mark.x - frequency) < (padded > 1000 ? 0.01 : bins) &&
                     std::abs(mark.value - 20 * std::log10(2)) < (padded > 1000 ? 0.04 : decibels),
                 fmt::format("{} at {}: {}, {}", window, frequency, mark.x, mark.value).c_str());
      }
    }
  }

  void anyFiniteValuesAreDrawn() {
    for (const Values& values : {Values{1e300, 3e300, 2e300},
                                 {-1.7e308, 1.7e308, 0},
                                 {1e-310, 3e-310, 2e-310},
                                 {1.7e308, 1.7e308, 1.7e308},
                                 {1e-300, 1e300, 1}}) {
      for (const char* scale : {"linear", "log"}) {
        const Rendering line(tensorOf(values), {{"y_scale", scale}});
        QVERIFY2(line.hasLineAt(1, values[1]), fmt::format("{} on {}", values[1], scale).c_str());
      }
      if (values[0] != values[1])
        QVERIFY(Rendering(described(values, {{.size = 1}, {.size = 3}}), {{"kind", "image"}})
                    .isBrightestAt(1, 0));
    }
  }

  void aSecondUnitGetsTheAxisOnTheRight() {
    const Rendering both(described({0, 1, 2}, {{.size = 3}}, "V"), {},
                         {described({3000, 1000, 2000}, {{.size = 3}}, "rpm")});
    const Ruler right = both.frame.right.value_or(Ruler());
    QVERIFY(both.frame.y.unit.text() == "V" && right.unit.text() == "rpm" && both.frame.y.range.high < 3);
    QVERIFY(std::abs(right.at(both.frame.y.fractionOf(both.frame.curves[1].y[0])) - 3000) < 1e-9);
    QCOMPARE(both.frame.curves[1].label, "overlay (rpm), right");
  }

  void stackedChannelsAndBars() {
    const Tensor channels = described(
        {0, 4, 2, 1, 1, 3}, {Axis::withLabels("channel", {"a", "b"}), {.name = "time", .size = 3}}, "V");
    const Rendering stacked(channels, {{"kind", "stacked"}, {"cursors", 1}});
    QVERIFY(stacked.hasLineAt(0, 0.45) && stacked.hasLineAt(1, -0.45) &&
            std::abs(stacked.frame.curves[1].y[2] - 0.775) < 1e-12);
    QCOMPARE(stacked.frame.cursors.at(0).value, 4);
    QVERIFY(stacked.canvas.labels().contains("0 V to 4 V"));
    const Rendering bars(described({3, -1}, {Axis::withLabels("channel", {"a", "b"})}, "V"),
                         {{"kind", "bar"}});
    QVERIFY(bars.hasLineAt(0, 1.5) && bars.hasLineAt(1, -0.5) && !bars.hasLineAt(1, 1.5) &&
            !bars.hasLineAt(0.5, 1));
    QCOMPARE(bars.canvas.labels(), QStringList({"3 V", "−1 V"}));
  }

  void contoursMontagesAndColoursOfAnImageWithLengths() {
    Values radii;
    for (int slice = 1; slice <= 2; ++slice) {
      for (int pixel = 0; pixel < 41 * 41; ++pixel)
        radii.push_back(slice * std::hypot(pixel % 41 - 20, 2 * (pixel / 41 - 20)));
    }
    const Tensor cube =
        described(radii, {{.name = "slice", .size = 2},
                          {.name = "depth", .size = 41, .unit = Unit("mm"), .spacing = 0.002, .first = -20},
                          {.name = "width", .size = 41, .unit = Unit("µm"), .first = -20}});
    const Rendering rings(cube, {{"kind", "contour"}, {"levels", 15}});
    QVERIFY(rings.frame.contours.at(0).pieces.size() > 50);
    for (const QLineF& piece : rings.frame.contours[0].pieces)
      QVERIFY(std::abs(std::hypot(piece.x1(), 1000 * piece.y1()) - 15) < 0.05);
    const QPoint diagonal = pixelOf(&rings.canvas, 20, 0.02) - pixelOf(&rings.canvas, 0, 0);
    QVERIFY(std::abs(diagonal.x() + diagonal.y()) <= 1);
    QCOMPARE(Rendering(cube).canvas.labels(), QStringList{"10 µm"});

    const Rendering tiles(cube, {{"kind", "montage"}});
    QCOMPARE(tiles.canvas.labels(), QStringList({"slice 0", "slice 1"}));
    QCOMPARE(tiles.frame.colours.value_or(Ruler()).range.high, radii.back());

    const std::vector<Axis> sides{{.name = "y", .size = 1}, {.name = "x", .size = 3}};
    const Rendering lights(described({1, 0, 1}, sides), {{"kind", "image"}}, {described({0, 5, 5}, sides)});
    QCOMPARE(QList({lights.colourAt(0, 0), lights.colourAt(1, 0), lights.colourAt(2, 0)}),
             QList<QRgb>({0xffff00ff, 0xff00ff00, 0xffffffff}));
  }

  void aSpikeHasItsFullHeightAtEveryZoom() {
    Values values(1'000'000);
    values[500'001] = 1;
    values[700'003] = -1;
    const Tensor data = tensorOf(values);
    QVERIFY(Rendering(data).hasLineAt(700'003, -1));
    QVERIFY(Rendering(data, {{"x_scale", "log"}}).hasLineAt(500'001, 1));
    for (const double reach : {499'000.0, 90'000.0, 11'111.0, 700.0, 5.0}) {
      const Rendering drawing(data, {{"x_range", Value::List{500'001 - reach, 500'001 + reach / 3}}});
      QVERIFY(drawing.hasLineAt(500'001, 1));
      QVERIFY(!drawing.hasLineAt(500'001 - reach / 2, 0.5));
    }
  }

  void aSpikeHasItsFullHeightInAnExport() {
    const QTemporaryDir folder;
    const std::string path = folder.filePath("spikes.png").toStdString();
    const Plot plot{{{{"data", sparse({1'000'000}, {{500'001, 1}, {700'003, -1}})}}},
                    {{"y_range", Value::List{-2, 2}}}};
    for (const int dots : {72, 300}) {
      saveFigure(figureOf({plot}, {{"dpi", dots}}), path);
      const QImage figure(path.c_str());
      QRect inked;
      for (int y = 0; y < figure.height(); ++y) {
        for (int x = 0; x < figure.width(); ++x) {
          if (figure.pixelColor(x, y).blue() > figure.pixelColor(x, y).red() + 60) inked |= QRect(x, y, 1, 1);
        }
      }
      // Half of the plot's height, which is most of the figure's.
      QVERIFY(inked.height() > 0.4 * figure.height() && inked.height() < 0.5 * figure.height());
    }
  }

  void largeDataAreSampledFirstAndExactOnceSurveyed() {
    const Tensor line = sparse({9'000'000}, {{4'321'987, 1}});
    const Tensor image = sparse({2100, 4300}, {{1234 * 4300 + 3001, 1}, {77 * 4300 + 55, -1}});
    for (const auto& [data, kind] : {std::pair(line, "line"), {image, "image"}, {line, "histogram"}}) {
      const auto picture =
          makePicture({{{"data", data}}}, ViewPlan(data.description(), {{"kind", kind}}), false, {});
      const auto highest = [&, kind = QString(kind)](const Frame& frame) {
        return (kind == "line" ? frame.y : frame.colours.value_or(frame.x)).range.high;
      };
      const Viewport viewport{700, 400, {.bins = 4}};
      QVERIFY(picture->needsSurvey() && picture->reduce(viewport, {}).sampled);
      QVERIFY(highest(picture->reduce(viewport, {})) < 1);
      picture->survey({});
      QVERIFY(!picture->reduce(viewport, {}).sampled && highest(picture->reduce(viewport, {})) >= 1);
    }
    for (const double reach : {1200.0, 700.0, 330.0, 40.0}) {
      const Rendering drawing(image, {{"x_range", Value::List{3001 - 2 * reach, 3001 + reach}},
                                      {"y_range", Value::List{1234 - reach, 1234 + reach / 2}}});
      QVERIFY(drawing.isBrightestAt(3001, 1234));
    }
    QVERIFY(Rendering(image).near(
        55, 77, [](QColor colour) { return colour.rgb() == paletteOf(ColourMap::sequential)[0]; }));
  }

  void aReadingIsOfTheDataAndNotOfThePicture() {
    const Tensor line = compute("calibrate", {sparse({1'000'000}, {{500'001, 0.75}})}, {{"fs", 1000}});
    const Viewport whole{700, 400, {.x = Range{0, 1000}, .y = Range{0, 1}}};
    const auto picture = makePicture({{{"data", line}}}, ViewPlan(line.description(), {}), true, {});
    const Reading spike = picture->probe(501, 0.7, whole).value_or(Reading{});
    QCOMPARE(readingText(spike, picture->reduce(whole, {})), "time 500.001 s    amplitude 0.75");
    QCOMPARE(picture->probe(501, 0.1, whole).value_or(spike).value, 0.0);

    const Tensor image = sparse({3000, 3000}, {{1234 * 3000 + 2001, 5}});
    const Reading speck = makePicture({{{"data", image}}}, ViewPlan(image.description(), {}), true, {})
                              ->probe(2002, 1232, {700, 400})
                              .value_or(spike);
    QCOMPARE(Values({speck.x, speck.y, speck.value}), Values({2001, 1234, 5}));
  }

  void cursorsPeaksAndHarmonicsMeasureInRealUnits() {
    const Tensor line =
        compute("calibrate", {sparse({100'000}, {{2500, 1}, {6500, 3}, {90'001, 2}})}, {{"fs", 1e6}});
    const Rendering drawing(compute("with_unit", {line}, {{"unit", "V"}}),
                            {{"cursors", Value::List{0.0025003, 0.0065}}, {"peaks", 2}});
    QCOMPARE(cursorsText(drawing.frame).replace(QChar::Nbsp, ' '),
             "A 2.5 ms, 1 V    B 6.5 ms, 3 V    Δt 4 ms    1/Δt 250 Hz    Δy 2 V");
    QCOMPARE(drawing.canvas.labels(), QStringList({"A", "B", "6.5 ms, 3 V", "0.09 s, 2 V"}));
    QCOMPARE(drawing.frame.curves[0].marks[1].x, 0.090001);
    QCOMPARE(Rendering(line, {{"harmonics", 0.03}}).canvas.labels(), QStringList({"1× 30 ms", "2×", "3×"}));
  }

  void aHistogramCountsEachValueOnce() {
    std::mt19937 random(1);
    Values values(200'000);
    Values expected(10);
    for (double& value : values)
      ++expected[static_cast<std::size_t>(value = 10 * std::generate_canonical<double, 53>(random))];
    values.push_back(notANumber);
    const Rendering drawing(tensorOf(values),
                            {{"kind", "histogram"}, {"bins", 10}, {"x_range", Value::List{0, 10}}});
    for (std::size_t bin = 0; bin < expected.size(); ++bin)
      QCOMPARE(drawing.frame.curves[0].y[2 * bin], expected[bin]);
    QVERIFY(drawing.hasLineAt(3.5, expected[3]));
    // Whole numbers get bins that are centred on them.
    const Curve dice =
        Rendering(compute("astype", {tensorOf({1, 2, 2, 4})}, {{"dtype", "int32"}}), {{"kind", "histogram"}})
            .frame.curves[0];
    QCOMPARE(dice.x, Values({0.5, 1.5, 1.5, 2.5, 2.5, 3.5, 3.5, 4.5}));
    QCOMPARE(dice.y, Values({1, 1, 2, 2, 0, 0, 1, 1}));
  }

  void theComplexPlaneIsSquareAndColumnsCanBeSetAgainstEachOther() {
    const Rendering plane(complexOf({1, -3, 0}, {2, 0, -1}), {{"kind", "scatter"}});
    QVERIFY(plane.hasLineAt(1, 2) && plane.hasLineAt(-3, 0) && !plane.hasLineAt(-1, 1));
    const QPoint unit = pixelOf(&plane.canvas, 1, 1) - pixelOf(&plane.canvas, 0, 0);
    QVERIFY(std::abs(unit.x() + unit.y()) <= 1);
    const Tensor columns(arrayOf({1, 10, 100, 2, 20, 300, 3, 40, 200, 4, 80, 400}).reshaped({4, 3}));
    QVERIFY(Rendering(columns, {{"kind", "scatter"}, {"show", Value::List{2, 1}}}).hasLineAt(200, 40));
    Values many(20'000, 1);
    many[7] = -1;
    const Rendering density(complexOf(many, many), {{"kind", "scatter"}});
    QVERIFY(density.isBrightestAt(1, 1));
    QVERIFY(density.near(-1, -1,
                         [](QColor colour) { return colour.rgb() == paletteOf(ColourMap::sequential)[0]; }));
  }

  void coloursFollowTheScaleTheContrastAndTheCycleOfAPhase() {
    const Palette& palette = paletteOf(ColourMap::sequential);
    const Tensor powers(arrayOf({1, 10, 100, 1e4}).reshaped({1, 4}));
    const auto colourOfTen = [&](const Arguments& options) {
      return Rendering(powers, overlaid({{"kind", "image"}, {"x", 1}}, options)).colourAt(1, 0);
    };
    QCOMPARE(colourOfTen({}), palette[0]);
    QCOMPARE(colourOfTen({{"color_range", Value::List{0, 39.9}}}), palette[64]);
    QCOMPARE(colourOfTen({{"color_scale", "log"}, {"color_range", Value::List{1, 9990}}}), palette[64]);
    QCOMPARE(colourOfTen({{"color_scale", "db"}, {"color_range", Value::List{0, 39.9}}}), palette[128]);

    const Tensor turns =
        compute("reshape", {complexOf({-1, 1, -1}, {-1e-9, 0, 1e-9})}, {{"shape", Value::List{1, 3}}});
    const Rendering phase(turns, {{"kind", "image"}, {"x", 1}, {"part", "phase"}});
    QCOMPARE(phase.colourAt(0, 0), phase.colourAt(2, 0));
    QVERIFY(qGray(phase.colourAt(0, 0)) > qGray(phase.colourAt(1, 0)) + 100);
  }

  void aBurstLightsOneColumnOfASpectrogramOnLinearAndLogFrequency() {
    Values samples(1000);
    for (int index = 500; index < 600; ++index)
      samples[index] = std::sin(2 * std::numbers::pi * 0.05 * index);
    const Tensor power =
        compute("spectrogram", {tensorOf(samples)}, {{"fs", 1000}, {"nperseg", 100}, {"noverlap", 0}});
    for (const char* scale : {"linear", "log"}) {
      const Rendering drawing(power, {{"y_scale", scale}});
      QVERIFY(drawing.isBrightestAt(0.51, 50) && drawing.isBrightestAt(0.59, 50));
      QVERIFY(!drawing.isBrightestAt(0.49, 50) && !drawing.isBrightestAt(0.61, 50) &&
              !drawing.isBrightestAt(0.55, 90));
    }
  }

  void valuesThatCannotBeDrawnMakeGaps() {
    const Rendering drawing(tensorOf({1, 2, notANumber, 4, 5, HUGE_VAL, 2, 3}));
    QVERIFY(drawing.hasLineAt(0.5, 1.5) && drawing.hasLineAt(3.5, 4.5) && drawing.hasLineAt(6.5, 2.5));
    QVERIFY(!drawing.hasLineAt(2, 3) && !drawing.hasLineAt(5, 3.5));
    QCOMPARE(drawing.frame.y.range.low, 0.8);
    QCOMPARE(drawing.frame.y.range.high, 5.2);

    const Tensor mixed = tensorOf({1, 10, -5, 100, 1000});
    const Rendering logarithmic(mixed, {{"y_scale", "log"}});
    QVERIFY(logarithmic.hasLineAt(3.5, std::sqrt(1e5)) && !logarithmic.hasLineAt(2, std::sqrt(1e3)));
    QVERIFY(Rendering(mixed).hasLineAt(2, -5));
    QCOMPARE(Rendering(tensorOf({})).frame.remark, "There are no values");
  }

  void aWrappedSpectrumIsDrawnInRisingFrequency() {
    const Tensor spectrum = compute("fft", {compute("calibrate", {tensorOf({0, 1, 0, -1})}, {{"fs", 4}})});
    const Plotted plotted =
        plottedIn(&std::make_unique<Rendering>(spectrum, Arguments{{"part", "imag"}})->canvas);
    QCOMPARE(plotted.x, Values({-2, -1, 0, 1}));
    QCOMPARE(plotted.y, Values({0, 2, 0, -2}));
    const Tensor shuffled =
        compute("calibrate", {tensorOf({3, 4, 1, 2})}, {{"coords", Value::List{30, 45, 10, 20}}});
    QCOMPARE(Rendering(shuffled).frame.curves[0].y, Values({1, 2, 3, 4}));
  }

  void anImageKeepsItsPeaksWhereTheyBelong() {
    Values values(std::size_t{1500} * 2000);
    values[std::size_t{1100} * 2000 + 301] = 1;
    const Tensor image(arrayOf(values).reshaped({1500, 2000}));
    QVERIFY(Rendering(image).isBrightestAt(301, 1100));
    QVERIFY(!Rendering(image).isBrightestAt(301, 400));
    QVERIFY(Rendering(image, {{"y_scale", "log"}}).isBrightestAt(301, 1100));
    const Rendering zoomed(image, {{"x_range", Value::List{298, 306}}, {"y_range", Value::List{1090, 1105}}});
    QVERIFY(zoomed.isBrightestAt(301.4, 1100.4) && !zoomed.isBrightestAt(301.6, 1100) &&
            !zoomed.isBrightestAt(301, 1099.2));

    const Tensor uneven = compute("calibrate", {Tensor(arrayOf({0, 1, 0, 0, 0, 0}).reshaped({2, 3}))},
                                  {{"axis", 1}, {"coords", Value::List{100, 20, 0}}});
    const Rendering placed(uneven, {{"kind", "image"}});
    QVERIFY(placed.isBrightestAt(55, 0) && placed.isBrightestAt(12, 0) && !placed.isBrightestAt(65, 0));
  }

  void axesTakeSiPrefixes() {
    const Rendering drawing(compute("welch", {tensorOf(Values(64, 1))}, {{"fs", 2e6}}));
    QCOMPARE(plottedIn(&drawing.canvas).xLabel, "frequency (MHz)");
  }

  void aSliderStepsThroughAnAxisThatIsNotShown() {
    WindowDriver driver;
    driver.enter(
        "ws.plot(td.tensor(np.arange(24).reshape(3, 2, 4), ['run', 'channel', 'x']), x='x', y='channel')");
    WAIT_UNTIL_EQUAL(driver.panels().size(), 1);
    WAIT_UNTIL_EQUAL(plottedIn(driver.panels()[0]).y, Values({0, 1, 2, 3}));
    QTest::keyClick(driver.shown<QSlider>(), Qt::Key_End);
    WAIT_UNTIL_EQUAL(plottedIn(driver.panels()[0]).y, Values({16, 17, 18, 19}));
    WAIT_UNTIL(driver.transcript().endsWith(R"(view1.set(at={"run": 2}))"));
  }
};

const Suite plotsTest("test_plots", create<PlotsTest>);

#include "test_plots.moc"
