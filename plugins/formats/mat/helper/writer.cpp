#include <algorithm>
#include <filesystem>
#include <numeric>
#include <utility>

#include "plugins/formats/mat/helper/helper.h"
#include "plugins/formats/mat/protocol.h"

namespace td::mat {
namespace {

void receive(char* bytes, std::size_t count) {
  if (fread_unlocked(bytes, 1, count, stdin) != count) throw FileError("the data ended early");
}

void put(mat_t* file, const Variable& variable) {
  if (!file || !variable || Mat_VarWrite(file, variable.get(), MAT_COMPRESSION_NONE) != 0)
    throw FileError("cannot write; matio says: {}", complaint());
}

}  // namespace

void write(const std::string& path, const std::string& code, std::size_t descriptionBytes,
           std::vector<std::size_t> extents) {
  const bool complex = code[0] == 'c';
  const bool logical = code[0] == 'b';
  const std::size_t size = std::stoul(code.substr(1)) / (complex ? 2 : 1);
  const auto* numeric = std::ranges::find_if(numericClasses, [&](const NumericClass& each) {
    return each.size == size && each.kind == (complex ? 'f' : (logical ? 'u' : code[0]));
  });
  if (numeric == numericClasses.end()) throw FileError("MATLAB has no type {}", code);

  const std::size_t partBytes = std::accumulate(extents.begin(), extents.end(), size, std::multiplies());
  std::string data(partBytes * (complex ? 2 : 1), '\0');
  if (!complex) receive(data.data(), partBytes);
  for (std::size_t offset = 0; complex && offset < partBytes; offset += size) {
    receive(&data[offset], size);
    receive(&data[partBytes + offset], size);
  }
  std::string description(descriptionBytes, '\0');
  receive(description.data(), descriptionBytes);

  // MATLAB reads version 5 up to 2 GiB a variable, and SciPy reads nothing later.
  constexpr std::size_t largestInVersion5 = (std::size_t{1} << 31) - 4096;
  const bool large = data.size() > largestInVersion5;
  File file(Mat_CreateVer(path.c_str(), nullptr, large ? MAT_FT_MAT73 : MAT_FT_MAT5));
  mat_complex_split_t split{data.data(), data.data() + partBytes};
  put(file.get(), Variable(Mat_VarCreate(
                      arrayName, numeric->matlabClass, numeric->type, static_cast<int>(extents.size()),
                      extents.data(), complex ? static_cast<void*>(&split) : data.data(),
                      MAT_F_DONT_COPY_DATA | (complex ? MAT_F_COMPLEX : 0) | (logical ? MAT_F_LOGICAL : 0))));
  std::array<std::size_t, 2> line{1, descriptionBytes};
  if (descriptionBytes > 0)
    put(file.get(), Variable(Mat_VarCreate(descriptionName, MAT_C_CHAR, MAT_T_UTF8, 2, line.data(),
                                           description.data(), MAT_F_DONT_COPY_DATA)));

  // matio does not look at what its writes return, so the file is measured.
  bool whole =
      Mat_Close(file.release()) == 0 && std::filesystem::file_size(path) > data.size() + descriptionBytes;
  if (whole && !large) {
    const std::vector<Frame> frames = framesOf(path);
    whole = frames.size() == (descriptionBytes > 0 ? 2 : 1) && !frames.back().cutOff &&
            std::cmp_greater(frames[0].bytes, data.size()) &&
            std::cmp_greater(frames.back().bytes, descriptionBytes);
  }
  if (!whole) throw FileError("cannot write all of it; the disk may be full");
  std::putchar(ready);
}

}  // namespace td::mat
