// The primitives that move elements without computing: copy, fill, select and take.
#include "app/selftest/trial.h"

namespace td::selftest {
namespace {

int kindRank(DType type) {
  return isComplex(type) ? 2 : (kindOf(type) == 'f' ? 1 : 0);
}

void tryCopy(Suite& suite, DType from, DType to, const Shape& shape, View view, bool fromHost) {
  const View target = viewNumber(suite.cases / 2);
  const std::string what =
      fmt::format("copy{} into {} {}", fromHost ? " from the host" : "", nameOf(target), td::nameOf(to));
  suite.run(what, from, shape, view, [&](Trial& trial) {
    const Operand input = fromHost ? trial.hostInput(shape, from, view) : trial.input(shape, from, view);
    const MutableArray output = trial.output(shape, to, target);
    trial.backend.copy(input.array, output, {});
    trial.expect(output, input.values);
    trial.expect(input.array, input.values);
  });
}

void tryFill(Suite& suite, DType type, const Shape& shape, View view) {
  suite.run("fill", type, shape, view, [&](Trial& trial) {
    const MutableArray output = trial.output(shape, type, view);
    trial.backend.fill(output, 3, {});
    trial.expect(output, Numbers(output.size(), 3));
  });
}

void trySelect(Suite& suite, DType type, const Shape& shape, View view) {
  suite.run("select", type, shape, view, [&](Trial& trial) {
    const Operand condition = trial.input(shape, DType::boolean, view);
    const Operand ifTrue = trial.input(shape, type, viewNumber(suite.cases));
    Operand ifFalse = trial.input(shape, type, view);
    const MutableArray output = trial.output(shape, type, view);
    trial.backend.select(condition.array, ifTrue.array, ifFalse.array, output, {});
    for (std::size_t index = 0; index < ifFalse.values.size(); ++index) {
      if (condition.values[index] != 0.0) ifFalse.values[index] = ifTrue.values[index];
    }
    trial.expect(output, ifFalse.values);
  });
}

void tryTake(Suite& suite, DType type, std::int64_t count, View view) {
  constexpr std::int64_t lines = 4;
  constexpr std::int64_t length = 13;
  suite.run("take", type, {lines, count}, view, [&](Trial& trial) {
    Numbers wanted;
    for (std::int64_t index = 0; index < lines * count; ++index)
      wanted.emplace_back(static_cast<double>((index * index + 5) % length));
    const Operand input = trial.input({lines, length}, type, view);
    const Operand indices = trial.input(wanted, {lines, count}, DType::int64, viewNumber(suite.cases));
    const MutableArray output = trial.output({lines, count}, type, view);
    trial.backend.take(input.array, indices.array, output, {});
    for (std::int64_t index = 0; index < lines * count; ++index)
      wanted[index] = input.values[index / count * length + std::llround(indices.values[index].real())];
    trial.expect(output, wanted);
  });
}

}  // namespace

void tryCopies(Suite& suite) {
  const std::vector<Shape> shapes{{3, 5, 7}, {2, 3, 2, 1, 2, 3, 2, 2, 2}, {}, {0}, {4, 0, 3}, {1031}};
  const std::vector<DType> kernelTypes = suite.kernelTypes();
  for (int number = 0; number <= static_cast<int>(DType::complex128); ++number) {
    const auto type = static_cast<DType>(number);
    const bool supported = suite.backend.supports(type);
    for (const DType to : kernelTypes) {
      if (kindRank(to) < kindRank(type)) continue;
      tryCopy(suite, type, to, shapes[0], viewNumber(suite.cases), true);
      if (supported) tryCopy(suite, type, to, shapes[0], viewNumber(suite.cases), false);
    }
    for (int round = 0; supported && round < viewCount; ++round) {
      for (const bool fromHost : {false, true}) {
        tryCopy(suite, type, type, shapes[0], viewNumber(round), fromHost);
        tryCopy(suite, type, type, shapes[round], viewNumber(round + number), fromHost);
      }
      tryFill(suite, type, shapes[round], viewNumber(round + number));
      if (suite.backend.supports(DType::int64))
        tryTake(suite, type, std::int64_t{7} * round, viewNumber(round + number));
    }
  }
  for (const DType type : kernelTypes) {
    for (int round = 0; round < viewCount; ++round)
      trySelect(suite, type, shapes[round], viewNumber(suite.cases));
  }
  for (const View view : {View::packed, View::transposed})
    tryCopy(suite, DType::float32, DType::float32, {521, 257}, view, view == View::packed);
}

}  // namespace td::selftest
