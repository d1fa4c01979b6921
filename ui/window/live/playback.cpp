#include "ui/window/live/playback.h"

#include <QAction>
#include <QComboBox>
#include <QLayout>

#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/window/live/strip.h"

namespace td {

Playback::Playback(Session& session, QWidget* window)
    : QObject(window), session_(session), strip_(new Strip), speed_(new QComboBox) {
  for (const double speed : {0.001, 0.01, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 10.0, 100.0, 1000.0, 10000.0})
    speed_->addItem(QString("%1×").arg(speed), speed);
  speed_->setCurrentIndex(speed_->findData(1.0));
  speed_->setObjectName("speed");
  speed_->setAccessibleName("Speed");
  speed_->setToolTip("The speed, and the pitch with it");
  speed_->setFocusPolicy(Qt::TabFocus);
  connect(speed_, &QComboBox::currentIndexChanged, &session_, &Session::wake);
  const auto addOption = [&](const QString& text, const char* keys, const std::function<void()>& run) {
    auto* action = options_.emplace_back(new QAction(text, this));
    action->setShortcut(QKeySequence(keys));
    action->setToolTip(QString("%1 (%2)").arg(action->iconText(), keys));
    action->setIconVisibleInMenu(false);
    connect(action, &QAction::triggered, this, run);
    return action;
  };
  loop_ = addOption("Loo&p", "Ctrl+Shift+L", [this] {
    if (player_) player_->setLooping(loop_->isChecked());
  });
  input_ = addOption("&Hear the input", "Ctrl+B", [this] { follow(); });
  addOption("Play fa&ster", "Ctrl+]",
            [this] { speed_->setCurrentIndex(std::min(speed_->currentIndex() + 1, speed_->count() - 1)); });
  addOption("Play slo&wer", "Ctrl+[",
            [this] { speed_->setCurrentIndex(std::max(speed_->currentIndex() - 1, 0)); });
  for (const auto& [action, iconName] : {std::pair(input_, "switch"), {loop_, "loop"}}) {
    action->setCheckable(true);
    action->setIcon(icon(iconName));
    strip_->addButton(action);
  }
  strip_->layout()->addWidget(speed_);
  auto* end = new QAction(icon("stop"), "Stop", this);
  connect(end, &QAction::triggered, this, &Playback::stop);
  strip_->addButton(end);
  strip_->hide();
  clock_.setInterval(33);
  connect(&clock_, &QTimer::timeout, this, &Playback::showPlace);
  connect(&session_, &Session::changed, this, &Playback::follow);
}

Playback::~Playback() {
  if (player_) player_->stop();
}

QWidget* Playback::strip() const {
  return strip_;
}

bool Playback::isWaveform(Output output) const {
  const Description* data = session_.snapshot().describe(output);
  return data && waveformAxis(*data) >= 0;
}

std::optional<Output> Playback::waveform() const {
  std::optional<Output> output = session_.selection();
  while (output && !isWaveform(*output)) {
    const std::vector<Output>& inputs = session_.document().steps.at(output->step)->inputs;
    output = inputs.empty() ? std::nullopt : std::optional(inputs[0]);
  }
  return output;
}

std::optional<Output> Playback::inputOfChosen() const {
  if (!chosen_) return std::nullopt;
  const Step* step = session_.document().steps.at(chosen_->step).get();
  // A selection sounds the same as what it is cut from.
  while (!step->inputs.empty() && step->operation->returnsViews)
    step = session_.document().steps.at(step->inputs[0].step).get();
  return !step->inputs.empty() && isWaveform(step->inputs[0]) ? std::optional(step->inputs[0]) : std::nullopt;
}

void Playback::playOrStop() {
  if (chosen_) return stop();
  chosen_ = waveform();
  input_->setChecked(false);
  if (!chosen_) return;
  Arguments options;
  if (const double speed = speed_->currentData().toDouble(); speed != 1) options["speed"] = speed;
  if (loop_->isChecked()) options["loop"] = true;
  session_.edit([&, output = *chosen_](Workspace& workspace) { workspace.notePlaying(output, options); });
  clock_.start();
  showPlace();
}

std::optional<Playback::Wish> Playback::wish() const {
  if (!chosen_) return std::nullopt;
  Wish wanted{input_->isChecked() ? inputOfChosen().value_or(*chosen_) : *chosen_,
              nullptr,
              speed_->currentData().toDouble(),
              {}};
  const StepStatus& status = session_.snapshot().status(wanted.output.step);
  wanted.results = session_.resultsOf(wanted.output.step);
  if (status.state != JobState::done || !wanted.results) return std::nullopt;
  if (wanted.output != *chosen_ && isWaveform(*chosen_)) {
    const Description& own = *session_.snapshot().describe(*chosen_);
    const Axis& time = own.axes[waveformAxis(own)];
    const double unit = time.unit.inSeconds().value_or(1);
    if (time.size > 0) wanted.part = {time.coordinate(0) * unit, time.coordinate(time.size - 1) * unit};
  }
  // Live data are heard as they were, or the sound would jump at each window.
  const bool isRenewal = status.isLive && prepared_ && prepared_->output == wanted.output &&
                         prepared_->speed == wanted.speed && status.generation == generation_;
  return isRenewal ? prepared_ : wanted;
}

void Playback::follow() {
  if (chosen_ && !session_.document().steps.contains(chosen_->step)) return stop();
  input_->setEnabled(inputOfChosen().has_value());
  if (!chosen_) return;
  if (const StepStatus& status = session_.snapshot().status(chosen_->step); status.error && !player_) {
    Q_EMIT session_.failed("There is nothing to play: " + qString(messageOf(status.error)));
    return stop();
  }
  // While an edit computes, the last sound goes on.
  if (const std::optional<Wish> wanted = wish(); wanted && wanted != prepared_ && !preparing_.isBusy())
    prepare(*wanted);
}

void Playback::prepare(const Wish& wish) {
  prepared_ = wish;
  generation_ = session_.snapshot().status(wish.output.step).generation;
  const auto work = [this, wish, known = device_, running = player_,
                     loops = loop_->isChecked()](const Progress& progress) -> std::function<void()> {
    const SoundDevice device = known ? *known : soundDeviceFor({}, SoundFlow::output);
    Audible sound =
        audible(wish.results->at(wish.output.index), device.rate, wish.speed, wish.part, progress);
    if (running) {
      running->change(std::move(sound));
      return [] {};
    }
    // It stops once nobody holds it, as when Stop has come first.
    const auto player = Player::start(device, std::move(sound), loops);
    const std::shared_ptr<Player> held(player.get(), [player](Player*) { player->stop(); });
    return [this, device, held] {
      device_ = device;
      player_ = held;
      player_->setLooping(loop_->isChecked());
    };
  };
  preparing_.start("Prepare the sound", work, [this](const Error& error) {
    Q_EMIT session_.failed(QString("It cannot be played: ") + error.what());
    stop();
  });
}

void Playback::showPlace() {
  if (!chosen_) return;
  bool hasEnded = false;
  const std::optional<Error> error = refusalOf([&] { hasEnded = player_ && player_->wait({}); });
  if (!session_.wentWell({error}) || hasEnded) return stop();
  const Output heard =
      prepared_ && session_.document().steps.contains(prepared_->output.step) ? prepared_->output : *chosen_;
  const QString name = qString(session_.document().nameOf(heard));
  strip_->show();
  strip_->present("Playing",
                  player_ ? name + QString("  ·  %1 s").arg(player_->position(), 0, 'f', 1) : name);
  if (player_) Q_EMIT session_.played(Playhead{chosen_->step, player_->position()});
}

void Playback::stop() {
  preparing_.stop();
  clock_.stop();
  if (player_) std::exchange(player_, nullptr)->stop();
  chosen_.reset();
  prepared_.reset();
  device_.reset();
  strip_->hide();
  Q_EMIT session_.played({});
}

}  // namespace td
