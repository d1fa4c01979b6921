#include <algorithm>
#include <cstdio>

#include "plugins/formats/mat/helper/helper.h"
#include "plugins/formats/mat/protocol.h"

namespace td::mat {
namespace {

template <class Number>
double numberAt(const void* data, std::size_t index) {
  return static_cast<double>(static_cast<const Number*>(data)[index]);
}

double valueAt(const void* data, matio_types type, std::size_t index) {
  switch (type) {
    case MAT_T_DOUBLE: return numberAt<double>(data, index);
    case MAT_T_SINGLE: return numberAt<float>(data, index);
    case MAT_T_INT8: return numberAt<std::int8_t>(data, index);
    case MAT_T_UTF8:
    case MAT_T_UINT8: return numberAt<std::uint8_t>(data, index);
    case MAT_T_INT16: return numberAt<std::int16_t>(data, index);
    case MAT_T_UTF16:
    case MAT_T_UINT16: return numberAt<std::uint16_t>(data, index);
    case MAT_T_INT32: return numberAt<std::int32_t>(data, index);
    case MAT_T_UINT32: return numberAt<std::uint32_t>(data, index);
    case MAT_T_INT64: return numberAt<std::int64_t>(data, index);
    case MAT_T_UINT64: return numberAt<std::uint64_t>(data, index);
    default: return 0;
  }
}

/// The real part, and the imaginary part if there is one.
std::vector<const void*> partsOf(const matvar_t& variable, const void* data) {
  if (variable.isComplex == 0 || variable.isLogical != 0) return {data};
  const auto* split = static_cast<const mat_complex_split_t*>(data);
  return {split->Re, split->Im};
}

void sendValue(double value, const std::string& code) {
  const auto single = static_cast<float>(value);
  if (code == "b1" || code.empty()) {
    putchar_unlocked(code.empty() ? static_cast<int>(value) : (value != 0 ? 1 : 0));
  } else if (code == "c8") {
    fwrite_unlocked(&single, sizeof single, 1, stdout);
  } else {
    fwrite_unlocked(&value, sizeof value, 1, stdout);
  }
}

void sendSparse(const matvar_t& variable) {
  const auto& sparse = *static_cast<const mat_sparse_t*>(variable.data);
  const std::size_t rows = variable.dims[0];
  const std::size_t columns = variable.dims[1];
  if (variable.rank != 2 || sparse.njc <= columns || !std::is_sorted(sparse.jc, sparse.jc + columns + 1) ||
      sparse.jc[columns] > std::min(sparse.nir, sparse.ndata) ||
      std::any_of(sparse.ir, sparse.ir + sparse.jc[columns], [&](std::size_t row) { return row >= rows; })) {
    throw FileError("the indices of the sparse matrix are damaged");
  }
  const std::size_t width = variable.isComplex != 0 && variable.isLogical == 0 ? 2 : 1;
  const auto parts = sparse.jc[columns] == 0 ? std::vector<const void*>() : partsOf(variable, sparse.data);
  std::vector<double> dense(rows * width);
  std::putchar(ready);
  for (std::size_t column = 0; column < columns; ++column) {
    std::ranges::fill(dense, 0);
    for (std::size_t index = sparse.jc[column]; index < sparse.jc[column + 1]; ++index) {
      for (std::size_t part = 0; part < width; ++part)
        dense[sparse.ir[index] * width + part] += valueAt(parts[part], variable.data_type, index);
    }
    if (variable.isLogical == 0) {
      std::fwrite(dense.data(), sizeof(double), dense.size(), stdout);
    } else {
      for (const double value : dense) putchar_unlocked(value != 0 ? 1 : 0);
    }
  }
}

}  // namespace

std::string codeOf(const matvar_t& variable) {
  const matio_classes matlabClass = variable.class_type == MAT_C_SPARSE ? MAT_C_DOUBLE : variable.class_type;
  const auto* found = std::ranges::find(numericClasses, matlabClass, &NumericClass::matlabClass);
  if (found == numericClasses.end()) return "";
  if (variable.isLogical != 0) return "b1";
  if (variable.isComplex != 0) return found->size <= (found->kind == 'f' ? 4 : 2) ? "c8" : "c16";
  return fmt::format("{}{}", found->kind, found->size);
}

void sendElements(const matvar_t& variable) {
  if (!variable.data) throw FileError("matio found no data, so it is damaged");
  if (variable.class_type == MAT_C_SPARSE) return sendSparse(variable);
  const std::string code = codeOf(variable);
  const std::vector<const void*> parts = partsOf(variable, variable.data);
  std::putchar(ready);
  if (parts.size() == 1 && !code.empty() && code != "b1") {
    std::fwrite(variable.data, 1, variable.nbytes, stdout);
    return;
  }
  for (std::size_t index = 0; index < variable.nbytes / std::max(variable.data_size, 1); ++index) {
    for (const void* part : parts) sendValue(valueAt(part, variable.data_type, index), code);
  }
}

}  // namespace td::mat
