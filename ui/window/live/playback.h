#pragma once

#include "engine/live/player.h"
#include "ui/common/session.h"

class QAction;
class QComboBox;

namespace td {

class Strip;

/// Plays the selected waveform, and follows its edits.
class Playback : public QObject {
 public:
  Playback(Session& session, QWidget* window);
  ~Playback() override;

  bool canPlay() const { return chosen_ || waveform(); }
  void playOrStop();

  /// To loop, to hear the input, and to change the speed.
  QList<QAction*> options() const { return options_; }
  /// Its owner must lay it out.
  QWidget* strip() const;

 private:
  /// What sound is made of.
  struct Wish {
    Output output;
    Results results;
    double speed;
    std::optional<std::pair<double, double>> part;
    bool operator==(const Wish&) const = default;
  };

  /// The selection, or the nearest waveform that it comes from.
  std::optional<Output> waveform() const;
  /// What the chosen step has changed, if that can be played.
  std::optional<Output> inputOfChosen() const;
  bool isWaveform(Output output) const;
  std::optional<Wish> wish() const;
  void follow();
  void prepare(const Wish& wish);
  void showPlace();
  void stop();

  Session& session_;
  Strip* strip_;
  QComboBox* speed_;
  QAction* loop_ = nullptr;
  QAction* input_ = nullptr;
  QList<QAction*> options_;
  QTimer clock_;

  std::optional<Output> chosen_;
  std::optional<Wish> prepared_;
  std::int64_t generation_ = 0;  ///< Of its step.
  std::optional<SoundDevice> device_;
  std::shared_ptr<Player> player_;
  Errand preparing_;
};

}  // namespace td
