#include "ui/plots/frame_producer.h"

namespace td {

void FrameProducer::request(Wish wish) {
  const Viewport viewport{wish.pixels.width(), wish.pixels.height(), std::exchange(wish.plan.framing, {})};
  wish.plan.title.clear();
  const bool samePicture =
      wish_ && wish_->sources == wish.sources && wish_->marks == wish.marks && wish_->plan == wish.plan;
  if (!samePicture) {
    wish_ = std::move(wish);
    ++generation_;
    picture_ = nullptr;
    surveying_.stop();
  }
  outdated_ |= !samePicture || viewport != viewport_;
  viewport_ = viewport;
  // Starting afresh gains nothing while the same picture is still being made.
  if (outdated_ && (!reducing_.isBusy() || (isSlow() && (picture_ || !samePicture)))) startReducing();
}

void FrameProducer::startReducing() {
  if (!wish_) return;
  outdated_ = false;
  const auto work = [this, wish = *wish_, known = picture_, viewport = viewport_,
                     generation = generation_](const Progress& progress) -> std::function<void()> {
    ViewData data{.series = {}, .marks = wish.marks};
    for (const Source& source : wish.sources)
      data.series.push_back({source.name, source.results->at(source.output)});
    const auto picture = known ? known : makePicture(data, wish.plan, false, progress);
    return [this, picture, generation, frame = picture->reduce(viewport, progress)] {
      deliver(picture, generation, frame);
    };
  };
  reducing_.start("Plot", work, [this](const Error& error) {
    if (outdated_) startReducing();
    Q_EMIT failed(error.what());
  });
}

void FrameProducer::deliver(const std::shared_ptr<Picture>& picture, std::int64_t generation,
                            const Frame& frame) {
  if (generation == generation_ && wish_ && std::exchange(picture_, picture) != picture &&
      picture->needsSurvey()) {
    const auto survey = [this, picture](const Progress& progress) -> std::function<void()> {
      picture->survey(progress);
      return [this] { startReducing(); };
    };
    // Among the computations, where the user can see and cancel it, and where it holds up no other plot.
    surveying_.start(
        wish_->sources[0].name + " · Read for plotting", survey,
        [this](const Error& error) { Q_EMIT failed(error.what()); }, computeJobs());
  }
  // First, so that the next frame is made while this one is drawn.
  if (outdated_) startReducing();
  Q_EMIT produced(frame);
}

std::optional<double> FrameProducer::surveyed() const {
  return surveying_.isBusy() ? std::optional(surveying_.fraction()) : std::nullopt;
}

void FrameProducer::probe(Errand& errand, QPointF point, const Framing& shown,
                          const std::function<void(const std::optional<Reading>&)>& then) const {
  if (!picture_) return;
  errand.start("Read a value",
               [then, point, picture = picture_,
                viewport = Viewport{viewport_.width, viewport_.height, shown}](const Progress&) {
                 return [then, reading = picture->probe(point.x(), point.y(), viewport)] { then(reading); };
               });
}

}  // namespace td
