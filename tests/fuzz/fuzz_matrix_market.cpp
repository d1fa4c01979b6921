#include "tests/fuzz/harness.h"

namespace td::fuzz {

std::vector<std::string> seeds() {
  return {"%%MatrixMarket matrix coordinate complex hermitian\n% note\n2 2 2\n1 1 1.5 0\n2 1 2 -3D0\n",
          "%%MatrixMarket matrix coordinate pattern symmetric\r\n3 3 1\r\n3 1\r\n",
          "%%MatrixMarket matrix array integer skew-symmetric\n3 3\n1\n2\n3\n",
          "%%MatrixMarket matrix array real general\n1 2\n.5\n+2e3\n"};
}

void run(std::string_view input) {
  readAll(written("input.mtx", input));
}

}  // namespace td::fuzz
