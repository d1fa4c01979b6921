#include "ui/plots/frame_producer.h"

#include "engine/jobs/job_queue.h"
#include "ui/common/widgets.h"

namespace td {

FrameProducer::~FrameProducer() {
  if (job_) job_->discard();
}

bool FrameProducer::isSlow() const {
  return job_ && job_->elapsed() > 0.3;
}

void FrameProducer::request(Wish wish) {
  if (job_ && !isActive(job_->state())) {
    const std::exception_ptr error = std::exchange(job_, nullptr)->error();
    const auto product = std::exchange(product_, nullptr);
    picture_ = product->picture;
    if (error) {
      Q_EMIT failed(qString(messageOf(error)));
    } else {
      Q_EMIT produced(product->frame);
    }
  }

  wish.plan.xRange = wish.plan.yRange = std::nullopt;
  wish.plan.title.clear();
  const bool samePicture = started_ && started_->results == wish.results && started_->output == wish.output &&
                           started_->marks == wish.marks && started_->plan == wish.plan;
  if (samePicture && (job_ || started_->viewport == wish.viewport)) return;
  if (job_ && !isSlow()) return;
  if (job_) job_->discard();
  if (!samePicture) picture_ = nullptr;

  started_ = wish;
  product_ = std::make_shared<Product>(Product{picture_, {}});
  job_ = std::make_shared<Job>("Plot", [wish, product = product_](Job& job) {
    if (!product->picture)
      product->picture = makePicture(wish.results->at(wish.output), wish.marks, wish.plan, job.progress());
    product->frame = product->picture->reduce(wish.viewport, job.progress());
  });
  displayJobs().submit(job_);
}

}  // namespace td
