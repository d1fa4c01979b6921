// A reduction is a tree of short folds, each in a dispatch of its own. So the rounding error of a sum grows
// with the logarithm of its length, whatever a shader compiler reorders, and needs no double precision.
#include "engine/base/parallel.h"
#include "plugins/webgpu/backend/webgpu_backend.h"

namespace td::webgpu {
namespace {

constexpr std::int64_t termsPerFold = 16;

void foldLines(const WebGpuBackend& backend, std::string_view primitive, const Array& input,
               const MutableArray& output, const Progress& progress) {
  const Shader shader{"fold", foldDefinitions("load1(place.y)", functionName(input.type(), primitive))};
  const auto fold = [&](const Array& lines, const MutableArray& totals, const Progress& part) {
    backend.launch(
        {.shader = shader, .output = totals, .inputs = {lines}, .rank = totals.rank(), .leader = 1}, part);
  };
  const std::int64_t length = input.extent(-1);
  if (length <= termsPerFold) return fold(input, output, progress);

  const MutableArray totals =
      backend.allocate(withExtent(input.shape(), -1, divideRoundingUp(length, termsPerFold)), input.type());
  const auto [whole, rest] = std::pair(length / termsPerFold, length % termsPerFold);
  fold(input.segmented(termsPerFold, termsPerFold), totals.sliced(-1, 0, whole), progress.part(0, 0.9));
  if (rest > 0) fold(input.sliced(-1, length - rest, rest), totals.selected(-1, whole), progress.quiet());
  foldLines(backend, primitive, totals, output, progress.part(0.9, 1));
}

/// The first place in each line of `a` where a WGSL `condition` holds, given that line's largest or least
/// `b`.
MutableArray firstPlace(const WebGpuBackend& backend, std::string_view extreme, const std::string& condition,
                        const Array& input, const Progress& progress) {
  const Shape lines = input.selected(-1, 0).shape();
  const MutableArray best = backend.allocate(lines, input.type());
  foldLines(backend, extreme, input, best, progress.part(0, 0.4));

  const MutableArray candidates = backend.allocate(input.shape(), DType::int32);
  const Shape line{input.extent(-1)};
  const Array places(std::make_shared<Storage>(Storage{.bytes = byteCount(line, DType::int32)}), DType::int32,
                     Layout::packed(line));
  backend.evaluate(
      fmt::format("select(~SIGN, c, {})", condition),
      {input, best.withNewAxis(-1).broadcastTo(input.shape()), places.broadcastTo(input.shape())}, candidates,
      progress.part(0.4, 0.7));
  MutableArray first = backend.allocate(lines, DType::int32);
  foldLines(backend, "minimum", candidates, first, progress.part(0.7, 1));
  return first;
}

void findLeadingPhase(const WebGpuBackend& backend, const Array& input, const MutableArray& output,
                      const Progress& progress) {
  const Progress quiet = progress.quiet();
  const MutableArray sizes = backend.allocate(input.shape(), DType::float32);
  backend.map(Unary::absolute, input, sizes, quiet);
  backend.evaluate("select(a, 0u, is_nan(a))", {sizes}, sizes, quiet);
  const std::string condition = fmt::format("a >= float32_multiply(b, bits({}))", 1 - leadingTolerance);
  const Array place =
      backend.load(firstPlace(backend, "maximum", condition, sizes, progress), DType::int64, quiet);
  backend.take(input, place.withNewAxis(-1), output.withNewAxis(-1), quiet);
  backend.evaluate(isComplex(input.type()) ? "select(complex64_sign(a), vec2(ONE, 0u), largest_part(a) == 0)"
                                           : "select(float32_sign(a), ONE, is_zero(a))",
                   {output}, output, quiet);
}

}  // namespace

void WebGpuBackend::runReduce(Reduction function, const Array& input, const MutableArray& output,
                              const Progress& progress) const {
  const DType type = input.type();
  if (function == Reduction::sum) return foldLines(*this, "add", input, output, progress);
  if (function == Reduction::product) return foldLines(*this, "multiply", input, output, progress);
  if (function == Reduction::leadingPhase) return findLeadingPhase(*this, input, output, progress);
  if (function == Reduction::countNonFinite) {
    const MutableArray marks = allocate(input.shape(), DType::float32);
    evaluate(fmt::format("select(ONE, 0u, {}(a))", functionName(type, "is_finite")), {input}, marks,
             progress.part(0, 0.5));
    return foldLines(*this, "add", marks, output, progress.part(0.5, 1));
  }

  if (isComplex(type)) throw UnsupportedError("complex values have no order");
  const bool largest = function == Reduction::maximum || function == Reduction::placeOfMaximum;
  const std::string_view extreme = largest ? "maximum" : "minimum";
  if (function == Reduction::maximum || function == Reduction::minimum)
    return foldLines(*this, extreme, input, output, progress);
  const std::string condition =
      functionName(type, "equal") + (type == DType::float32 ? "(a, b) | is_nan(a)" : "(a, b)");
  copy(firstPlace(*this, extreme, condition, input, progress), output, progress.quiet());
}

}  // namespace td::webgpu
