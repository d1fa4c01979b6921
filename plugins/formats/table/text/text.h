#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "engine/base/parameter.h"
#include "plugins/formats/table/text/lines.h"

namespace td::table {

inline constexpr std::int64_t largestText = 1'000'000'000;  // ICU counts in 32 bits.

/// Some whole lines, decoded.
struct Piece {
  std::unique_ptr<char[]> characters;
  std::vector<Line> lines;
};

/// A line that keeps its characters alive.
struct HeldLine : Line {
  std::shared_ptr<const Piece> piece;
};

/// The filled lines that `skiprows` and `max_rows` choose. They stay in their file and are decoded a piece at
/// a time, since text takes more memory than its numbers do.
class Text {
 public:
  using Read = std::function<void(std::int64_t offset, std::int64_t count, void* destination)>;
  using Narrow = std::function<std::string_view(std::string_view line)>;

  /// Throws InputError at once if the first piece shows that the whole is far beyond the memory limit.
  Text(std::int64_t bytes, Read read, std::string encoding, const Arguments& options,
       const Progress& progress);

  std::size_t size() const { return starts_.back(); }
  /// Of the file, from the first piece to the last.
  std::int64_t bytes() const { return places_.back().offset + places_.back().bytes - places_[0].offset; }
  /// For one thread at a time.
  HeldLine operator[](std::size_t position) const;

  std::size_t pieceCount() const { return places_.size(); }
  /// The position of the first line of a piece.
  std::size_t startOf(std::size_t piece) const { return starts_[piece]; }
  /// Calls `visit` for each piece, on all threads.
  void forEachPiece(const Progress& progress,
                    const std::function<void(std::size_t piece, const std::vector<Line>&)>& visit) const;

  /// Lines with digits from all over the text, few enough to read in every dialect.
  std::vector<Line> sample() const;

  /// The part of each line that `narrow` gives, where that is filled.
  Text narrowed(Narrow narrow, const Progress& progress) const;

 private:
  struct Place {
    std::int64_t offset;
    std::int64_t bytes;
    std::int64_t firstNumber;
  };

  std::string_view decode(std::string_view bytes, Piece& piece) const;
  std::string bytesAt(std::int64_t offset, std::int64_t count) const;
  std::shared_ptr<const Piece> load(std::size_t piece) const;
  void addToSample(const std::vector<Line>& lines, double pieces);

  Read read_;
  std::string encoding_;
  LineRange wanted_;
  Narrow narrow_;
  std::vector<Place> places_;
  std::vector<std::size_t> starts_{0};
  std::vector<std::pair<std::string, std::int64_t>> sample_;
  mutable std::deque<std::pair<std::size_t, std::shared_ptr<const Piece>>> recent_;
};

/// The number of the last line that `skiprows` and `max_rows` choose.
std::int64_t lastLineWanted(const Arguments& options);

/// Throws InputError unless the memory budget has room for so many numbers, as columns and as the result.
void requireRoomForNumbers(double count);

}  // namespace td::table
