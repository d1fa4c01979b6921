#pragma once

// What each kernel is given. A kernel is a function of one index, which one thread computes, or a Team if the
// kernel has a `teamSize`. A loop on the host can run both. Addresses are the device's, and strides count
// elements.

#include <driver_types.h>

#include <cstdint>
#include <variant>

#include "engine/device/functions.h"

/// Marks code that the card's compiler builds too.
#ifdef __CUDACC__
#define TD_ANYWHERE __host__ __device__
#else
#define TD_ANYWHERE
#endif

namespace td {
enum class DType;  // nvcc cannot compile the header that defines it.
}

namespace td::cuda {

inline constexpr int mostAxes = 32;
inline constexpr int threadsPerBlock = 256;
/// The most that a fold keeps for a part of a line.
inline constexpr int stateBytes = 32;
/// The most that a thread loads at once.
inline constexpr int packBytes = 16;

/// By NumPy's letter for its kind, and its bytes.
struct ElementType {
  ElementType(DType type);

  char kind;
  int size;
};

/// A card has no instruction for dividing whole numbers, so this multiplies.
struct Divisor {
  Divisor(std::int64_t divisor = 1) : value(divisor), reciprocal(~std::uint64_t{0} / divisor) {}

  TD_ANYWHERE std::int64_t quotientOf(std::int64_t index) const {
    const auto low =
        static_cast<std::int64_t>(__uint128_t{reciprocal} * static_cast<std::uint64_t>(index) >> 64);
    return index - low * value < value ? low : low + 1;
  }

  std::int64_t value;
  std::uint64_t reciprocal;
};

/// Finds an element of each of `count` operands from one index. The first axis is the fastest.
template <int count>
struct Walk {
  struct Places {
    std::int64_t of[count];
  };

  int rank = 0;
  Divisor extents[mostAxes] = {};
  Places strides[mostAxes] = {};

  TD_ANYWHERE Places operator()(std::int64_t index) const {
    Places places{};
    if (rank <= 1) {  // The common case, in which the compiler knows where the strides are.
      for (int operand = 0; operand < count; ++operand) places.of[operand] = index * strides[0].of[operand];
      return places;
    }
    for (int axis = 0; axis < rank; ++axis) {
      const std::int64_t rest = extents[axis].quotientOf(index);
      for (int operand = 0; operand < count; ++operand)
        places.of[operand] += (index - rest * extents[axis].value) * strides[axis].of[operand];
      index = rest;
    }
    return places;
  }
};

/// The types that a kernel is compiled for. With `bySize`, it only moves bits.
enum class Types { bySize, withKernels, fractional, real };

template <Types compiledFor>
struct Typed {
  static constexpr Types types = compiledFor;
  ElementType type;
};

// In these, the walk is over the output and then each input, and the index is that of an output element.

struct Fill : Typed<Types::bySize> {
  Walk<1> walk;
  void* output;
  std::uint64_t bits[2];
};

struct Move : Typed<Types::bySize> {
  Walk<2> walk;
  void* output;
  const void* input;
};

struct Convert : Typed<Types::withKernels> {
  Walk<2> walk;
  void* output;
  const void* input;
  ElementType inputType;
};

struct Select : Typed<Types::bySize> {
  Walk<4> walk;
  void* output;
  const void* condition;
  const void* ifTrue;
  const void* ifFalse;
};

struct Take : Typed<Types::bySize> {
  Walk<3> walk;
  void* output;
  const void* starts;
  const void* indices;
  std::int64_t stride;
};

struct MapOne : Typed<Types::withKernels> {
  Walk<2> walk;
  void* output;
  const void* input;
  Unary function;
};

struct MapTwo : Typed<Types::withKernels> {
  Walk<3> walk;
  void* output;
  const void* left;
  const void* right;
  Binary function;
};

/// The four rules on `packBytes` at a time, without which narrow elements do not keep the memory busy. An
/// input that does not move along the first axis gives one element to the whole pack.
struct MapPacks : Typed<Types::real> {
  Walk<3> walk;
  void* output;
  const void* left;
  const void* right;
  Binary function;
};

/// Sums in rising order from the first term.
struct Product : Typed<Types::withKernels> {
  Walk<3> walk;
  void* output;
  const void* left;
  const void* right;
  std::int64_t depth;
  std::int64_t leftStride;
  std::int64_t rightStride;
};

/// The addresses of an array's elements, for the batched routines.
struct Locate : Typed<Types::bySize> {
  Walk<2> walk;
  void* output;
  const void* input;
};

/// One pass, which leaves `parts` partial results of each line, or with one part the result itself. The index
/// is that of a line and a part.
struct Reduce : Typed<Types::withKernels> {
  Walk<2> walk;  ///< Over the lines.
  void* output;
  const void* input;
  Reduction function;
  bool isNorm;  ///< The Euclidean norm, in place of the function.
  Divisor lines;
  std::int64_t length;
  std::int64_t stride;
  std::int64_t parts = 1;
  int teamSize = 1;
  /// Both are (parts, lines) of states. The first pass has no `earlier`, and the last no `partials`.
  const void* earlier = nullptr;
  void* partials = nullptr;
};

/// Reduction::leadingPhase. The index is that of a line.
struct FindPhase : Typed<Types::fractional> {
  Walk<2> walk;
  void* output;
  const void* input;
  std::int64_t length;
  std::int64_t stride;
  double share;  ///< Of the largest magnitude, from which an element leads.
  int teamSize;
};

/// Detrends, tapers and pads into packed segments. The index is that of a segment.
struct Taper : Typed<Types::fractional> {
  Walk<2> walk;
  void* output;
  const void* input;
  const void* weights;
  std::int64_t length;
  std::int64_t stride;
  std::int64_t paddedLength;
  bool removesMean;
  bool removesSlope;
  int teamSize;
};

/// Sums the squared magnitudes of `pool` neighbours among packed spectra. The index is that of a bin of a
/// sum.
struct SumPowers : Typed<Types::real> {
  Walk<2> walk;  ///< Over the first spectrum of each sum, and the sum.
  void* output;
  const void* spectra;
  Divisor bins;
  std::int64_t pool;
  std::int64_t lastTwinned;
  double twinFactor;
};

// The rest take batches of packed matrices. The libraries' are column-major, and ours row-major.

/// Both triangles of the library's matrix, from the lower one of ours. The index is that of an element.
struct Mirror : Typed<Types::fractional> {
  void* output;
  const void* input;
  std::int64_t side;
};

/// What geqrf leaves of a matrix.
struct Reflectors {
  const void* matrices;
  const void* scales;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t shorter;
};

/// The index is that of an element of R.
struct FormR : Typed<Types::fractional> {
  void* output;
  Reflectors from;
};

/// The index is that of a column of Q.
struct FormQ : Typed<Types::fractional> {
  void* output;
  Reflectors from;
};

/// Our complex eigenvectors, from the real ones of geev. The index is that of an element.
struct PairVectors : Typed<Types::real> {
  void* output;
  const void* vectors;
  const void* values;
  std::int64_t side;
};

/// One phase of one step of elimination with complete pivoting.
struct Eliminate : Typed<Types::fractional> {
  enum class Phase {
    number,       ///< For each row and each column: the order that they start in.
    search,       ///< For each column: takes away the step before, and finds the largest that is left.
    choose,       ///< For each matrix: the largest of those.
    swapRows,     ///< For each column.
    swapColumns,  ///< For each row. It also divides by the pivot.
  };

  void* matrices;
  void* rowOrders;
  void* columnOrders;
  void* largestRows;  ///< An int64 for each column.
  void* choices;      ///< A row and a column as int64, for each matrix.
  void* pivots;       ///< An element for each matrix.
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t step = 0;
  Phase phase = Phase::number;
};

using Kernel =
    std::variant<Fill, Move, Convert, Select, Take, MapOne, MapTwo, MapPacks, Product, Locate, Reduce,
                 FindPhase, Taper, SumPowers, Mirror, FormR, FormQ, PairVectors, Eliminate>;

/// Queues the kernel for each index below `count`, which is positive.
cudaError_t launch(const Kernel& kernel, std::int64_t count, cudaStream_t stream);

}  // namespace td::cuda
