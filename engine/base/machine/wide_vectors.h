#pragma once

namespace td {

/// Whether the processor has AVX2, and TENSORDESK_VECTORS is not "plain". The first call tells Highway too.
bool hasWideVectors();

#ifdef __x86_64__
template <class Work>
[[gnu::flatten, gnu::target("avx2")]] void withAvx2(const Work& work) {
  work();
}
#endif

/// Runs plain loops in the processor's wider vectors, if it has them. Nothing is fused or reordered, so the
/// results are the same on all. A function that `work` calls must be `always_inline`, or Clang leaves it
/// narrow.
template <class Work>
void inWideVectors(const Work& work) {
#ifdef __x86_64__
  if (hasWideVectors()) return withAvx2(work);
#endif
  work();
}

}  // namespace td
