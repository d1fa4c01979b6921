#include "engine/base/parallel.h"
#include "plugins/webgpu/backend/webgpu_backend.h"

namespace td::webgpu {
namespace {

constexpr std::int64_t tileSide = 64;  // As in gemm.wgsl.
// A thinner product would leave most of each tile empty.
constexpr std::int64_t leastTiledSide = 8;
// These bound the time of a dispatch, and the length of a sum that one thread makes.
constexpr std::int64_t mostDepth = 512;
constexpr std::int64_t mostGroups = 1024;
// A result this small cannot keep a GPU busy, so the inner axis is shared out as well.
constexpr std::int64_t smallResult = 1 << 14;

class Product {
 public:
  Product(const WebGpuBackend& backend, DType type, bool exact)
      : backend_(backend), type_(type), exact_(exact) {
    const auto name = [&](std::string_view primitive) {
      if (!exact || !isFractional()) return functionName(type, primitive);
      return fmt::format("exact_{}{}", isComplex(type) ? "complex_" : "", primitive);
    };
    definitions_ = foldDefinitions(name("multiply") + "(load1(place.y), load2(place.z))", name("add"));
  }

  void multiply(const Array& left, const Array& right, const MutableArray& output,
                const Progress& progress) const {
    const std::int64_t depth = left.extent(-1);
    const std::int64_t runs = depth / mostDepth;
    if (exact_ || runs < 2 || output.size() > smallResult ||
        runs > backend_.scratchBytes() / (output.size() * storedSize(type_)))
      return inParts(left, right, output, false, progress);

    Shape shape = output.shape();
    shape.insert(shape.begin(), runs);
    const MutableArray partial = backend_.allocate(shape, type_);
    const auto inRuns = [](const Array& matrices) {
      return matrices.segmented(mostDepth, mostDepth).withAxisMoved(-2, 0);
    };
    inParts(inRuns(left), inRuns(right.transposed()).transposed(), partial, false, progress);
    backend_.reduce(Reduction::sum, partial.withAxisMoved(0, -1), output, progress.quiet());
    if (const std::int64_t rest = depth % mostDepth; rest > 0)
      inParts(left.sliced(-1, depth - rest, rest), right.sliced(-2, depth - rest, rest), output, true,
              progress.quiet());
  }

 private:
  bool isFractional() const { return realType(type_) == DType::float32; }

  /// Halves the matrices until they fit a dispatch. The inner axis goes in rising order.
  void inParts(const Array& left, const Array& right, const MutableArray& output, bool accumulate,
               const Progress& progress) const {
    const auto [rows, columns, depth] = std::tuple(output.extent(-2), output.extent(-1), left.extent(-1));
    const int rank = output.rank() - 2;
    const bool tiled = isFractional() && !exact_ && std::min(rows, columns) >= leastTiledSide;
    const std::int64_t tiles = divideRoundingUp(rows, tileSide) * divideRoundingUp(columns, tileSide);
    // The launch gathers an input that is spread too widely, so for those only the size counts.
    const bool fits = tiles <= std::min(mostGroups, backend_.limits().workgroups) &&
                      std::max(rows, columns) * depth <= backend_.longestSpan(type_);

    if (depth > mostDepth) {
      forEachHalf(depth, progress, [&](std::int64_t first, std::int64_t count, const Progress& part) {
        inParts(left.sliced(-1, first, count), right.sliced(-2, first, count), output,
                accumulate || first > 0, part);
      });
    } else if (!tiled) {
      byThread(left, right, output, accumulate, progress);
    } else if (!backend_.fitsBinding(output, rank) || (!fits && rows >= columns)) {
      forEachHalf(rows, progress, [&](std::int64_t first, std::int64_t count, const Progress& part) {
        inParts(left.sliced(-2, first, count), right, output.sliced(-2, first, count), accumulate, part);
      });
    } else if (!fits) {
      forEachHalf(columns, progress, [&](std::int64_t first, std::int64_t count, const Progress& part) {
        inParts(left, right.sliced(-1, first, count), output.sliced(-1, first, count), accumulate, part);
      });
    } else {
      const std::string more =
          fmt::format("const COMPLEX = {};\n{}", isComplex(type_), pairConversions(type_, type_));
      backend_.launch({.shader = {"gemm", definitions_ + more},
                       .output = output,
                       .inputs = {left, right},
                       .rank = rank,
                       .numbers = {accumulate},
                       .itemsPerGroup = 1,
                       .groupsPerItem = tiles,
                       .mostGroups = mostGroups},
                      progress);
    }
  }

  void byThread(const Array& left, const Array& right, const MutableArray& output, bool accumulate,
                const Progress& progress) const {
    Shape shape = output.shape();
    shape.push_back(left.extent(-1));
    backend_.launch({.shader = {"fold", definitions_},
                     .output = output,
                     .inputs = {left.withNewAxis(-2).broadcastTo(shape),
                                right.transposed().withNewAxis(-3).broadcastTo(shape)},
                     .rank = output.rank(),
                     .numbers = {accumulate},
                     .mostGroups = mostGroups * mostDepth / left.extent(-1)},
                    progress);
  }

  const WebGpuBackend& backend_;
  DType type_;
  bool exact_;
  std::string definitions_;
};

}  // namespace

void WebGpuBackend::runGemm(const Array& left, const Array& right, const MutableArray& output,
                            const Progress& progress, bool exact) const {
  Product(*this, output.type(), exact).multiply(left, right, output, progress);
}

}  // namespace td::webgpu
