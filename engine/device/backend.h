#pragma once

#include <string>

#include "engine/base/progress.h"
#include "engine/device/functions.h"
#include "engine/tensor/array.h"

namespace td {

DType resultType(Unary function, DType input);
DType resultType(Binary function, DType inputs);
DType resultType(Reduction function, DType input);

/// Wide enough that rounding does not decide between elements that are equal in theory.
inline constexpr double leadingTolerance = 1e-3;

/// Each takes (batch, m, n), with k = min(m, n), and gives the outputs listed.
enum class Factorization {
  singularValues,  ///< S (k), falling.
  qr,              ///< Q (m, k) and R (k, n).
  cholesky,        ///< L, from the lower triangle. What lies above its diagonal is undefined.
  eigh,         ///< Rising eigenvalues from the lower triangle, and eigenvectors if there is a second output.
  eig,          ///< The same for any matrix, complex and in no order.
  lu,           ///< L and U in one (m, n), and k row swaps as int32.
  fullPivotLu,  ///< L and U in one, and the original position of each row (m) and column (n) as int32.
};

std::vector<std::pair<Shape, DType>> factorShapes(Factorization kind, const Shape& input, DType type);

enum class FftKind { forward, inverse, realToComplex, complexToReal };

struct FftRequest {
  FftKind kind;
  /// In a real transform, the last of these has n/2 + 1 bins on the complex side.
  AxisList axes;
  /// The one factor that the plain sums are multiplied by.
  double scale = 1;
};

class FusedKernels;

/// What the device list shows.
struct Hardware {
  std::string model;
  std::int64_t memory = 0;  ///< In bytes, or 0 if the device does not tell.
  bool software = false;    ///< The processor stands in for a GPU.
};

/// The few primitives that every operation is lowered to. Inputs may be any strided views on this device and
/// are never changed; the caller allocates the outputs. The public functions check shapes, types and devices
/// once for all backends, and pass on no empty work.
class Backend {
 public:
  explicit Backend(std::string name) : name_(std::move(name)) {}
  virtual ~Backend() = default;

  const std::string& name() const { return name_; }
  virtual bool supports(DType type) const = 0;
  /// Throws UnsupportedError, naming a device that has the type.
  void requireSupport(DType type) const;
  /// float64 where the device has it, and otherwise float32.
  DType widestReal() const { return supports(DType::float64) ? DType::float64 : DType::float32; }
  bool isHost() const { return name_ == hostDevice; }
  /// Whether it has `factorize`, `solveTriangular` and `svd`.
  virtual bool factorizes() const { return true; }
  /// Whether its `gemm` takes `exact`.
  virtual bool multipliesExactly() const { return true; }
  /// Long work goes in blocks that fit a processor's cache. A GPU is kept busy only by this many times more.
  virtual std::int64_t blockScale() const { return 1; }
  /// Null where operations must compose that work from the primitives.
  virtual const FusedKernels* fused() const { return nullptr; }
  virtual Hardware hardware() const { return {}; }
  /// Waits for the work that this thread has queued, so that it can be timed or handed to another thread.
  virtual void finish() const {}

  /// Packed and uninitialised.
  MutableArray allocate(const Shape& shape, DType type) const;
  /// `array` on this device and of `type`, from here, the host or a file. Copies only if it must.
  Array load(const Array& array, DType type, const Progress& progress) const;
  Array loadPacked(const Array& array, DType type, const Progress& progress) const;
  MutableArray copyOf(const Array& array, DType type, const Progress& progress) const;
  /// `array` in host memory, from this device.
  Array download(const Array& array, const Progress& progress) const;

  /// Converts the type and broadcasts. `from` is on this device, the host or in a file.
  void copy(const Array& from, const MutableArray& to, const Progress& progress) const;
  void fill(const MutableArray& to, double value, const Progress& progress) const;

  /// Inputs broadcast to the output, which may be one of them.
  void map(Unary function, const Array& input, const MutableArray& output, const Progress& progress) const;
  void map(Binary function, const Array& left, const Array& right, const MutableArray& output,
           const Progress& progress) const;
  void map(Binary function, const Array& left, double right, const MutableArray& output,
           const Progress& progress) const;

  void select(const Array& condition, const Array& ifTrue, const Array& ifFalse, const MutableArray& output,
              const Progress& progress) const;

  /// Along the last axis, which the output lacks.
  void reduce(Reduction function, const Array& input, const MutableArray& output,
              const Progress& progress) const;

  void fft(const FftRequest& request, const Array& input, const MutableArray& output,
           const Progress& progress) const;

  /// (…, m, k) by (…, k, n) into a packed (…, m, n), with the same leading axes.
  /// `exact` sums in rising inner index from the first term, without fused multiply-adds.
  void gemm(const Array& left, const Array& right, const MutableArray& output, const Progress& progress,
            bool exact = false) const;

  /// Of finite, packed input, into packed outputs. Returns the first batch entry for which it failed, if any.
  std::optional<std::int64_t> factorize(Factorization kind, const Array& input,
                                        const std::vector<MutableArray>& outputs,
                                        const Progress& progress) const;

  /// Overwrites a packed (…, n, k) with the solution for a triangle of (…, n, n), whose matrices are packed.
  void solveTriangular(const Array& matrices, bool lower, bool unitDiagonal, const MutableArray& values,
                       const Progress& progress) const;

  /// output[…, j] = input[…, indices[…, j]], with int64 indices that are in range and broadcast to the
  /// output.
  void take(const Array& input, const Array& indices, const MutableArray& output,
            const Progress& progress) const;

  /// A finite, packed (batch, m, n) into packed `u`, `s` and `vh`, which are thin or full by their shapes.
  void svd(const Array& input, const MutableArray& u, const MutableArray& s, const MutableArray& vh,
           const Progress& progress) const;

 protected:
  virtual MutableArray runAllocate(const Shape& shape, DType type) const = 0;
  /// Either side may be in host memory, and `from` in a file.
  virtual void runCopy(const Array& from, const MutableArray& to, const Progress& progress) const = 0;
  virtual void runMap(Unary function, const Array& input, const MutableArray& output,
                      const Progress& progress) const = 0;
  virtual void runMap(Binary function, const Array& left, const Array& right, const MutableArray& output,
                      const Progress& progress) const = 0;
  virtual void runSelect(const Array& condition, const Array& ifTrue, const Array& ifFalse,
                         const MutableArray& output, const Progress& progress) const = 0;
  virtual void runReduce(Reduction function, const Array& input, const MutableArray& output,
                         const Progress& progress) const = 0;
  virtual void runFft(const FftRequest& request, const Array& input, const MutableArray& output,
                      const Progress& progress) const = 0;
  virtual void runGemm(const Array& left, const Array& right, const MutableArray& output,
                       const Progress& progress, bool exact) const = 0;
  virtual std::optional<std::int64_t> runFactorize(Factorization kind, const Array& input,
                                                   const std::vector<MutableArray>& outputs,
                                                   const Progress& progress) const = 0;
  virtual void runSolveTriangular(const Array& matrices, bool lower, bool unitDiagonal,
                                  const MutableArray& values, const Progress& progress) const = 0;
  virtual void runTake(const Array& input, const Array& indices, const MutableArray& output,
                       const Progress& progress) const = 0;
  virtual void runSvd(const Array& input, const MutableArray& u, const MutableArray& s,
                      const MutableArray& vh, const Progress& progress) const = 0;

 private:
  bool holds(const Array& array) const { return array.storage()->device == name_ && !array.isInFile(); }
  void expect(const Array& array, const Shape& shape, DType type, bool packed = false) const;

  std::string name_;
};

}  // namespace td
