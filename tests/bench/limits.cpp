// Prints what this processor can do on all cores: operations a second on doubles, and bytes moved a second.
// against_peers.py builds it for the processor at hand.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

namespace {

#ifdef __AVX512F__
constexpr std::size_t lanes = 8;
#else
constexpr std::size_t lanes = 4;
#endif
using Vector [[gnu::vector_size(lanes * sizeof(double))]] = double;

template <class Work>
double bestRate(int threads, double amount, Work work) {
  double best = 0;
  for (int round = 0; round < 15; ++round) {
    const auto start = std::chrono::steady_clock::now();
    {
      std::vector<std::jthread> all(threads);
      for (int index = 0; index < threads; ++index) all[index] = std::jthread(work, index);
    }
    best =
        std::max(best, threads * amount /
                           std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

}  // namespace

int main(int /*count*/, char** words) {
  const int threads = std::stoi(words[1]);
  constexpr int steps = 5'000'000;
  constexpr std::size_t chains = 12;
  std::vector<double> results(threads, 0.5);
  const double operations = bestRate(threads, 2.0 * lanes * chains * steps, [&](int thread) {
    const Vector factor = Vector{} + results[thread];
    std::array<Vector, chains> sums{};
    for (std::size_t chain = 0; chain < chains; ++chain) sums[chain] += static_cast<double>(chain);
    for (int step = 0; step < steps; ++step) {
#pragma GCC unroll 12
      for (Vector& sum : sums) sum = sum * factor + factor;
    }
    Vector total{};
    for (const Vector& sum : sums) total += sum;
    results[thread] = 0;
    for (std::size_t lane = 0; lane < lanes; ++lane) results[thread] += total[lane] / (2 * lanes * chains);
  });

  constexpr std::size_t half = std::size_t{128} << 20;
  std::vector memory(threads, std::vector<char>(2 * half, 1));
  const double bytes = bestRate(threads, 2.0 * half, [&](int thread) {
    std::memcpy(memory[thread].data(), memory[thread].data() + half, half);
  });
  std::printf("%g %g\n", operations, bytes);
}
