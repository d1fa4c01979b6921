// Whole pieces of work, by mouse and keyboard. The console only makes their files, as an instrument
// would.
#include <QComboBox>
#include <QLineEdit>
#include <QProgressBar>
#include <QSlider>
#include <QTabBar>
#include <QToolButton>
#include <fstream>
#include <numbers>
#include <thread>

#include "engine/jobs/job_queue.h"
#include "tests/support/window_driver.h"

using namespace td;
using namespace td::test;

namespace {

/// Where a step's values, along their first axis, are highest above `from`.
double peakOf(const Tensor& spectrum, double from = 0) {
  const Array first = spectrum.array().rank() > 1 ? spectrum.array().selected(1, 0) : spectrum.array();
  const Values values = valuesOf(first);
  return spectrum.axis(0).coordinate(
      std::max_element(values.begin() + spectrum.axis(0).countBefore(from), values.end()) - values.begin());
}

}  // namespace

class JobsTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void anIdleWindowStopsItsClocksAndWakesForAChange() {
    WindowDriver driver;
    driver.generate("np.save(folder + 'orbit.npy', np.exp(1j * np.arange(500) / 50) * 3)");
    driver.open(driver.pathOf("orbit.npy"));
    const PlotPanel* orbit = driver.panel("orbit");
    driver.clickTool("FFT");
    driver.panel(QString::fromStdString(driver.newest()));
    WAIT_UNTIL(std::ranges::none_of(driver.window.findChildren<QTimer*>(), &QTimer::isActive));

    std::thread([&] { driver.workspace->edit(EditView{orbit->id(), {{"kind", "polar"}}}); }).join();
    WAIT_UNTIL(frameOf(orbit).paint != nullptr);
    const Frame frame = frameOf(orbit);
    QVERIFY(frame.x.range.low < -3 && frame.y.range.high > 3);
  }

  void isTheBearingFailing() {
    WindowDriver driver;
    driver.generate(R"(
time = np.arange(4 * 25600) / 25600
for name, fault in (("motor", 108), ("later", 162)):
    shaft = 0.2 * np.sin(2 * np.pi * np.where(time < 2, 12.5, 25) * time)
    knocks = np.exp(-(time % (1 / fault)) / 0.001) * np.sin(2 * np.pi * 3200 * time) * (time > 2) / 4
    channels = (shaft + knocks)[:, None] + random.normal(0, 0.01, (time.size, 4))
    td.save(folder + name + ".wav", td.calibrate(channels.astype("f4"), 0, fs=25600))
)");
    driver.open(driver.pathOf("motor.wav"));
    const PlotPanel* motor = driver.panel("motor");
    QTest::mouseClick(motor->findChild<QToolButton*>("select"), Qt::LeftButton);
    drag(motor, {0.2, 0}, {1.7, 0});
    driver.clickTool("Spectrum");
    driver.type("nperseg", "8192");
    QCOMPARE(peakOf(driver.valueOf("motor_psd")), 12.5);
    const PlotPanel* spectrum = driver.panel("motor_psd");
    drag(motor, {1, 0}, {3.2, 0});
    QCOMPARE(peakOf(driver.valueOf("motor_psd")), 25);

    driver.select("motor_psd");
    WAIT_UNTIL(driver.outcome().contains("Resolution: 3.125 Hz\nNoise bandwidth: 4.6875 Hz\nAverages: 8"));
    driver.press(QKeySequence("Ctrl+5"));
    driver.type("x_range", "0, 110");
    WAIT_UNTIL_EQUAL(plottedIn(spectrum).xRange, Range({0, 110}));
    driver.pickFromMenu(spectrum, {25.5, -40}, {"Mark the harmonics"});
    WAIT_UNTIL_EQUAL(plottedIn(spectrum).texts, QStringList({"1× 25 Hz", "2×", "3×", "4×"}));

    driver.press(QKeySequence("Ctrl+2"));
    driver.select("motor_part");
    driver.command("filter");
    driver.type("high", "4500");
    driver.type("low", "2000");
    driver.command("envelope");
    driver.clickTool("Spectrum");
    driver.type("nperseg", "12800");
    QCOMPARE(peakOf(driver.valueOf("motor_envelope_psd"), 10), 108);

    for (const char* channel : {"channel=0", "channel=1"}) {
      driver.select("motor_part");
      driver.command("sel");
      driver.type("selection", channel);
    }
    driver.command("coherence");
    const Tensor coherence = driver.valueOf(driver.newest());
    QVERIFY(valuesIn(coherence)[coherence.axis(0).nearest(3200 + 108)] > 0.95);
    QVERIFY(valuesIn(coherence)[coherence.axis(0).nearest(12000)] < 0.5);

    driver.select("motor");
    driver.type("path", driver.pathOf("later.wav").c_str());
    WAIT_UNTIL_EQUAL(peakOf(driver.valueOf("motor_envelope_psd"), 10), 162);

    driver.clickTool("Report");
    driver.clickButton("Save…");
    driver.answerDialog(driver.pathOf("report.html"));
    WAIT_UNTIL(driver.transcript().contains("ws.report("));
    for (const char* setting : {"later.wav", "low = 2000", "nperseg = 12800", "harmonics=2"})
      VERIFY_CONTAINS(contentOf(driver.pathOf("report.html")), setting);
  }

  void whatIsThatBurst() {
    WindowDriver driver;
    driver.generate(R"(
import json
count = np.arange(2_000_000)
burst = np.exp(2j * np.pi * np.where(count < 1_000_000, -0.125, 0.25) * count) * np.where(count < 1_000_000, 1, 0.1)
with open(folder + "air.sigmf-data", "wb") as file:
    file.write(burst.astype("c8").tobytes())
    file.truncate(8 << 30)
with open(folder + "air.sigmf-meta", "w") as file:
    json.dump({"global": {"core:datatype": "cf32_le", "core:sample_rate": 1e6, "core:version": "1.0.0"},
               "captures": [{"core:sample_start": 0, "core:frequency": 433e6}], "annotations": []}, file)
)");
    driver.open(driver.pathOf("air.sigmf-meta"));
    const PlotPanel* air = driver.panel("air");
    QVERIFY(frameOf(air).sampled && frameOf(air).y.range.high > 0.99);
    VERIFY_CONTAINS(driver.labels("state"), "partial");
    driver.press(QKeySequence("Ctrl+5"));
    driver.type("x_range", "-0.5, 2.5");
    WAIT_UNTIL_EQUAL(plottedIn(air).xRange, Range({-0.5, 2.5}));
    drag(air, {0.2, 0.5}, {1.8, 0.5}, Qt::ShiftModifier);
    QTest::mouseClick(air->findChild<QToolButton*>("close"), Qt::LeftButton);

    driver.press(QKeySequence("Ctrl+2"));
    driver.clickTool("Spectrogram");
    driver.type("nperseg", "64");
    const Tensor power = driver.valueOf("air_waterfall");
    QCOMPARE(power.axis(0).coordinate(0), 432.5e6);
    const PlotPanel* waterfall = driver.panel("air_waterfall");
    WAIT_UNTIL_EQUAL(driver.labels("state"), "");
    QTest::keyClick(plotWidgetOf(waterfall), Qt::Key_C);
    WAIT_UNTIL_EQUAL(frameOf(waterfall).cursors.size(), 2);
    settle(waterfall);
    for (const auto& [index, place] : {std::pair(0, QPointF(0.5, 432.875e6)), {1, {1.5, 433.25e6}}}) {
      const Reading cursor = frameOf(waterfall).cursors.at(index);
      drag(waterfall, {cursor.x, cursor.y}, place);
    }
    const auto measured = [&](const QString& name) {
      return driver.labels("measures")
          .replace(QChar::Nbsp, ' ')
          .replace("−", "-")
          .section("    " + name + " ", 1)
          .section(' ', 0, 0)
          .toDouble();
    };
    WAIT_UNTIL_EQUAL(measured("Δf"), 375.0);
    QVERIFY(std::abs(measured("Δt") - 1) < 0.01 && std::abs(measured("1/Δt") - 1) < 0.01);
    QVERIFY(std::abs(measured("Δpower") + 20) < 0.01);
  }

  void compressTheCoilsOfABareScan() {
    WindowDriver driver;
    driver.generate(R"(
import h5py
head = np.zeros((3, 1, 32, 32)); head[:, :, 8:24, 12:20] = np.arange(1, 4).reshape(3, 1, 1, 1)
coils = head * np.array([1, 1j, -1, 1 + 0j]).reshape(4, 1, 1)
shift = lambda values, move: move(values, (2, 3))
with h5py.File(folder + "scan.h5", "w") as file:
    file["header/gains"] = np.ones(4)
    file["raw/kspace"] = shift(np.fft.fft2(shift(coils, np.fft.ifftshift), norm="ortho"), np.fft.fftshift).astype("c8")
)");
    driver.open(driver.pathOf("scan.h5"));
    WAIT_UNTIL(driver.labels("muted").contains("3×4×32×32 complex64"));
    driver.type("axes", "slice, coil, ky, kx");
    driver.clickButton("Open");
    const PlotPanel* scan = driver.panel("scan");
    driver.choose(scan->findChild<QWidget*>("y_scale"), "dB");
    QTest::keyClick(scan->findChildren<QSlider*>().at(0), Qt::Key_End);
    QCOMPARE(scan->findChildren<QSlider*>().size(), 2);
    WAIT_UNTIL(std::abs(frameOf(scan).colours.value_or(Ruler{}).range.high -
                        20 * std::log10(3 * 128 / 32.0)) < 1e-4);

    driver.command("ifft2");
    driver.choose(driver.shown("norm"), "ortho");
    driver.choose(driver.shown("centered"), "yes");
    const std::string images = driver.newest();
    driver.command("rms");
    driver.type("axis", "coil");
    const Values combined = valuesIn(driver.valueOf(driver.newest()));
    QVERIFY(std::abs(combined.at(2 * 1024 + 10 * 32 + 15) - 3) < 1e-5 &&
            combined.at(2 * 1024 + 10 * 32 + 5) < 1e-5);

    driver.select(images.c_str());
    driver.clickTool("SVD");
    driver.type("axes", "coil, (0, 2, 3)");
    const Values singular = valuesIn(driver.valueOf("scan_svd", 1));
    QVERIFY(singular.size() == 4 && std::abs(singular[0] - std::sqrt(4 * 128 * 14.0)) < 1e-3 &&
            singular[1] < 1e-3);

    driver.select(images.c_str());
    driver.choose(driver.shown("device"), "separate");
    QCOMPARE(driver.valueOf(images).description().device, "separate");
    driver.clickButton("Compare devices");
    WAIT_UNTIL(driver.labels("cell").contains("0, or 0 of the largest value"));
    VERIFY_CONTAINS(driver.labels("muted"), "no driver");
    VERIFY_CONTAINS(driver.transcript(), ".compare_devices()");
  }

  void isTheMachineWithinItsLimit() {
    WindowDriver driver;
    driver.generate(R"(
for name, rate, size in (("pump", 12800, 0.1), ("next", 5120, 0.3)):
    time = np.arange(8 * rate) / rate
    wave = lambda frequency: np.sin(2 * np.pi * frequency * time)
    columns = [time, size * wave(50) + 0.002 * wave(2), size * wave(200) + wave(2400)]
    header = 'time (s),axial (g),radial (g)'
    np.savetxt(folder + name + ".csv", np.transpose(columns), "%.9g", ",", header=header, comments="")
)");
    const auto shows = [&](double size) {
      const auto isRight = [&](const QString& channel, double frequency) {
        const QString text = driver.outcome().section(channel, 1).section(": ", 1).section('\n', 0, 0);
        const double expected = size * 9806.65 / (2 * std::numbers::pi * frequency * std::numbers::sqrt2);
        return text.endsWith(" mm/s") && std::abs(text.section(' ', 0, 0).toDouble() / expected - 1) < 0.01;
      };
      return isRight("axial", 50) && isRight("radial", 200);
    };
    driver.drop(driver.pathOf("pump.csv"));
    driver.panel("pump");
    driver.command("velocity");
    driver.command("bandpass");
    driver.type("low", "10");
    driver.type("high", "1 kHz");
    driver.command("rms");
    driver.command("convert");
    driver.type("unit", "mm/s");
    WAIT_OR_SAY(shows(0.1), qPrintable(driver.outcome()));
    QCOMPARE_LE(std::exchange(driver.actions, 0), 8);
    const PlotPanel* bars = driver.panel("pump_converted");
    QCOMPARE(driver.panels().size(), 2);
    driver.photograph(&driver.window, "limit");

    const QStringList before = plottedIn(bars).texts;
    driver.select("pump");
    driver.type("path", driver.pathOf("next.csv").c_str());
    QCOMPARE_LE(driver.actions, 2);
    WAIT_UNTIL(plottedIn(bars).texts != before);
    QCOMPARE(plottedIn(bars).texts.filter("mm/s").size(), 2);
    driver.select("pump_converted");
    WAIT_OR_SAY(shows(0.3), qPrintable(driver.outcome()));
  }

  void reconstructAScan() {
    WindowDriver driver;
    driver.generate(R"(
y, x = np.ix_(np.arange(-24, 24) * 2, np.arange(-32, 32) * 3)
coils = np.exp(-(x**2 + y**2) / 288) * np.array([1, 1j, -1, 1]).reshape(4, 1, 1) * np.ones((3, 1, 1, 1))
recorded = np.fft.fftshift(np.fft.fft2(np.fft.ifftshift(coils, (2, 3))), (2, 3))
recorded[..., 2, 3] += 3000  # A spike, which would put stripes over the image.
waves = [td.Axis("ky", start=-1 / 4, step=1 / 96, unit="1/mm"), td.Axis("kx", start=-1 / 6, step=1 / 192, unit="1/mm")]
td.save(folder + "scan.h5", td.tensor(recorded.astype("c8"), ["slice", "coil", *waves]))
)");
    driver.drop(driver.pathOf("scan.h5"));
    const PlotPanel* scan = driver.panel("scan");
    driver.pick(scan->findChild<QWidget*>("draw"), "Ellipse");
    drag(scan, {-0.1, -0.1}, {0.1, 0.1});
    driver.command("ifft2");
    driver.command("combine coils");
    driver.type("axis", "coil");
    const PlotPanel* image = driver.panel("scan_rms");
    WAIT_UNTIL_EQUAL(frameOf(image).y.name, "y");
    driver.pick(image->findChild<QWidget*>("draw"), "Line profile");
    drag(image, {-40, 0}, {40, 0});
    driver.actions += 2;  // The drags.
    driver.select("scan_inverse");
    driver.clickButton("Compare devices");
    WAIT_UNTIL(driver.labels("cell").contains("0, or 0 of the largest value"));
    QCOMPARE_LE(driver.actions, 12);
    driver.clickButton("Close");
    driver.photograph(&driver.window, "scan");

    settle(image);
    const QPoint diagonal = pixelOf(image, 30, 30) - pixelOf(image, -30, -30);
    QVERIFY(std::abs(std::abs(diagonal.x()) - std::abs(diagonal.y())) <= 2);
    QVERIFY(plottedIn(image).texts.contains("20 mm"));
    const Tensor profile = driver.valueOf("scan_profile");
    QCOMPARE(profile.axis(1).unit.text(), "mm");
    const Value::List start = driver.workspace->step(driver.workspace->stepNamed("scan_profile"))
                                  ->arguments.at("points")
                                  .list()[0]
                                  .list();
    for (std::int64_t index = 0; index < profile.shape()[1]; ++index) {
      const double radius = std::hypot(start[0].real() + profile.axis(1).coordinate(index), start[1].real());
      QVERIFY(std::abs(valuesIn(profile)[index] - std::exp(-radius * radius / 288)) < 0.02);
    }
  }

  void canITrustIt() {
    WindowDriver driver;
    driver.enter("hilbert = ws.add(1 / (1 + np.add.outer(range(8), range(8))), name='hilbert')");
    driver.clickTool("SVD");
    driver.clickButton("Check the result");
    WAIT_UNTIL(driver.outcome().contains("condition: 1.52576e+10"));
    for (const int output : {0, 1}) QVERIFY(valuesIn(driver.valueOf(driver.newest(), output))[0] < 1e-14);

    driver.enter("large = td.ones((12000, 12000), dtype='float32', workspace=ws, name='large')");
    driver.command("einsum");
    driver.type("subscripts", "ij,jk,kl->il");
    VERIFY_CONTAINS(driver.labels("error"), "Waiting; it ran with ...,...");
    driver.type("operands", "large, large, large");
    WAIT_UNTIL(driver.outcome().contains("12000×12000 float32"));
    QCOMPARE(driver.labels("error"), "");
    VERIFY_CONTAINS(driver.outcome(), "6.9e+12 floating-point operations");
    const StepId product = driver.workspace->stepNamed("hilbert_product");
    WAIT_UNTIL_EQUAL(driver.workspace->results().status(product).state, JobState::running);
    driver.press(QKeySequence("Ctrl+."));
    QCOMPARE(driver.workspace->results().status(product).state, JobState::cancelled);
    WAIT_UNTIL(!computeJobs().isBusy());

    driver.command("export script");
    driver.answerDialog(driver.pathOf("replay.py"));
    QCOMPARE_LE(driver.actions, 10);
    WAIT_UNTIL(std::filesystem::exists(driver.pathOf("replay.py")));
    std::ofstream(driver.pathOf("replay.py"), std::ios::app)
        << fmt::format("hilbert_product.cancel()\nassert np.asarray(hilbert_svd.S)[-1] == {}\n",
                       valuesIn(driver.valueOf("hilbert_svd", 1)).back());
    QCOMPARE(exitCodeOf(TD_PROGRAM, {"run", driver.pathOf("replay.py").c_str()}), 0);
  }
};

const Suite jobsTest("test_jobs", create<JobsTest>);

#include "test_jobs.moc"
