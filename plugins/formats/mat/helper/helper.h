#pragma once

#include <matio.h>

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/base/error.h"

namespace td::mat {

struct Closer {
  void operator()(mat_t* file) const { Mat_Close(file); }
  void operator()(matvar_t* variable) const { Mat_VarFree(variable); }
};
using File = std::unique_ptr<mat_t, Closer>;
using Variable = std::unique_ptr<matvar_t, Closer>;

struct NumericClass {
  char kind;
  std::size_t size;
  matio_classes matlabClass;
  matio_types type;
};
inline constexpr std::array<NumericClass, 10> numericClasses{{{'f', 8, MAT_C_DOUBLE, MAT_T_DOUBLE},
                                                              {'f', 4, MAT_C_SINGLE, MAT_T_SINGLE},
                                                              {'i', 1, MAT_C_INT8, MAT_T_INT8},
                                                              {'u', 1, MAT_C_UINT8, MAT_T_UINT8},
                                                              {'i', 2, MAT_C_INT16, MAT_T_INT16},
                                                              {'u', 2, MAT_C_UINT16, MAT_T_UINT16},
                                                              {'i', 4, MAT_C_INT32, MAT_T_INT32},
                                                              {'u', 4, MAT_C_UINT32, MAT_T_UINT32},
                                                              {'i', 8, MAT_C_INT64, MAT_T_INT64},
                                                              {'u', 8, MAT_C_UINT64, MAT_T_UINT64}}};

/// The first complaint that matio has logged. It often carries on after one, with zeros for what it lacks.
std::string& complaint();

/// Where one variable of a version 5 or 7 file lies. matio checks neither this nor its checksum.
struct Frame {
  std::int64_t offset;
  std::int64_t bytes;
  bool compressed;
  bool cutOff;
};
std::vector<Frame> framesOf(const std::string& path);
void requireChecksum(const std::string& path, const Frame& frame);
/// matio gives no name for an object of a newer class, such as a table or a string.
std::string nameOfObject(const std::string& path, const Frame& frame);

/// Writes a variable's elements to standard output, dense and with the parts of complex ones side by side.
void sendElements(const matvar_t& variable);
/// NumPy's code for those elements; empty if it holds none.
std::string codeOf(const matvar_t& variable);

void list(const std::string& path);
void read(const std::string& path, std::size_t variable, std::size_t leaf);
void write(const std::string& path, const std::string& code, std::size_t descriptionBytes,
           std::vector<std::size_t> extents);

}  // namespace td::mat
