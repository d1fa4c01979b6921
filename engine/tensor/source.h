#pragma once

#include "engine/base/progress.h"
#include "engine/tensor/array.h"

namespace td {

/// Elements that are still in their file, or yet to be computed. Files are read, never mapped: a mapped file
/// that shrinks kills the process.
class Source {
 public:
  Source(DType type, std::int64_t count) : type_(type), count_(count) {}
  virtual ~Source() = default;

  DType type() const { return type_; }
  std::int64_t count() const { return count_; }
  /// How many computations a read passes through.
  virtual int stages() const { return 0; }

  /// Fills `destination`, which has the shape of `region` and may have a wider type. Any thread may call it.
  virtual void read(const Layout& region, const MutableArray& destination,
                    const Progress& progress) const = 0;

 private:
  DType type_;
  std::int64_t count_;
};

/// A Source whose elements lie one after another, so that it need only read ranges of them.
class SequentialSource : public Source {
 public:
  using Source::Source;
  void read(const Layout& region, const MutableArray& destination, const Progress& progress) const final;

 protected:
  /// Throws FileError if the file no longer holds the range.
  virtual void readRange(std::int64_t first, std::int64_t count, std::byte* destination) const = 0;
};

/// A view of all of `source`, in row-major order.
Array lazyArray(std::shared_ptr<const Source> source, const Shape& shape);

}  // namespace td
