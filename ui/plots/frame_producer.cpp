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
    sharpening_.stop();
    sharper_.reset();
    sharpenedFor_.reset();
  }
  // An estimate changes with the width, and its ticks change the width again. The survey ends in a new frame.
  constexpr int widestTick = 40;
  const bool isRestless = surveying_.isBusy() && std::abs(viewport.width - viewport_.width) < widestTick &&
                          viewport.height == viewport_.height && viewport.framing == viewport_.framing;
  outdated_ |= !samePicture || (viewport != viewport_ && !isRestless);
  viewport_ = viewport;
  // Starting afresh gains nothing while the same picture is still being made.
  if (outdated_ && (!reducing_.isBusy() || (isSlow() && (picture_ || !samePicture)))) startReducing();
}

void FrameProducer::startReducing() {
  if (!wish_) return;
  outdated_ = false;
  const auto work = [this, wish = *wish_, known = picture_, sharper = sharperPicture(), viewport = viewport_,
                     generation = generation_](const Progress& progress) -> std::function<void()> {
    ViewData data{.series = {}, .marks = wish.marks};
    for (const Source& source : wish.sources)
      data.series.push_back({source.name, source.results->at(source.output)});
    const auto picture = known ? known : makePicture(data, wish.plan, false, progress);
    Frame frame = picture->reduce(viewport, progress);
    if (sharper && frame.colours) {
      // On the same scales, so that nothing jumps as it sharpens.
      Viewport same = viewport;
      std::tie(same.framing.x, same.framing.y, same.framing.colours) =
          std::tuple(frame.x.range, frame.y.range, frame.colours->range);
      frame = sharper->reduce(same, progress);
    }
    return [this, picture, generation, frame = std::move(frame)] { deliver(picture, generation, frame); };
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
  if (generation == generation_) sharpen();
  // First, so that the next frame is made while this one is drawn.
  if (outdated_) startReducing();
  Q_EMIT produced(frame);
}

std::optional<Range> FrameProducer::pooledInView() const {
  if (!wish_) return std::nullopt;
  const Source& source = wish_->sources[0];
  return pooledRange(source.results->at(source.output), wish_->plan, viewport_.framing,
                     std::max(viewport_.width, viewport_.height));
}

std::shared_ptr<Picture> FrameProducer::sharperPicture() const {
  const std::optional<Range> range = pooledInView();
  const bool covers =
      range && sharper_ && sharper_->range.low <= range->low && sharper_->range.high >= range->high;
  return covers ? sharper_->picture : nullptr;
}

void FrameProducer::sharpen() {
  const std::optional<Range> range = pooledInView();
  if (std::exchange(sharpenedFor_, range) == range) return;
  sharpening_.stop();
  if (!range || !wish_) return;
  const double width = range->high - range->low;
  if (sharper_ && sharperPicture() && width >= sharper_->widest) return;
  const auto work = [this, wish = *wish_, pixels = std::max(viewport_.width, viewport_.height),
                     // A little beyond the view, so that a short pan needs nothing new.
                     wider = Range{range->low - width / 4, range->high + width / 4}](
                        const Progress& progress) -> std::function<void()> {
    const Source& source = wish.sources[0];
    const auto& detail = source.results->at(source.output).detail();
    const Tensor part = detail->within(wider.low, wider.high, std::int64_t{4} * pixels, progress);
    const Sharper sharper{wider, part.detail() ? std::abs(part.axis(detail->axis).spacing) * pixels : 0,
                          makePicture({{{source.name, part}}}, wish.plan, true, progress.quiet())};
    return [this, sharper] {
      sharper_ = sharper;
      startReducing();
    };
  };
  sharpening_.start(
      wish_->sources[0].name + " · Sharpen", work,
      [this](const Error& error) { Q_EMIT failed(error.what()); }, computeJobs());
}

std::optional<double> FrameProducer::sharpened() const {
  return sharpening_.isBusy() ? std::optional(sharpening_.fraction()) : std::nullopt;
}

std::optional<double> FrameProducer::surveyed() const {
  return surveying_.isBusy() ? std::optional(surveying_.fraction()) : std::nullopt;
}

void FrameProducer::probe(Errand& errand, QPointF point, const Framing& shown,
                          const std::function<void(const std::optional<Reading>&)>& then) const {
  if (!picture_) return;
  errand.start("Read a value",
               [then, point, picture = sharperPicture() ? sharperPicture() : picture_,
                viewport = Viewport{viewport_.width, viewport_.height, shown}](const Progress&) {
                 return [then, reading = picture->probe(point.x(), point.y(), viewport)] { then(reading); };
               });
}

}  // namespace td
