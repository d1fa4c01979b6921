#include "tests/fuzz/harness.h"

namespace td::fuzz {
namespace {

/// Two pages of 8×2 pixels that share their data, with `description` on both.
std::string tiffWith(const std::string& description, int bits, int photometric = 1) {
  std::string bytes("II*\0", 4);
  const auto put = [&](std::size_t value, int size) {
    bytes.append(reinterpret_cast<const char*>(&value), size);
  };
  constexpr std::size_t pageBytes = 2 + 10 * 12 + 4;
  constexpr std::size_t data = 8 + 2 * pageBytes;
  put(8, 4);
  for (const std::size_t next : {8 + pageBytes, std::size_t{0}}) {
    put(10, 2);
    for (const auto& [tag, value] : std::vector<std::pair<int, std::size_t>>{{256, 8},
                                                                             {257, 2},
                                                                             {258, bits},
                                                                             {262, photometric},
                                                                             {270, data + 32},
                                                                             {273, data},
                                                                             {277, 1},
                                                                             {279, 2 * bits},
                                                                             {320, data},
                                                                             {42113, '1'}}) {
      put(tag, 2);
      put(tag == 270 || tag == 42113 ? 2 : (tag == 320 ? 3 : 4), 2);
      put(tag == 270 ? description.size() + 1 : (tag == 320 ? 12 : (tag == 42113 ? 2 : 1)), 4);
      put(value, 4);
    }
    put(next, 4);
  }
  return bytes + std::string(32, '\1') + description + '\0';
}

}  // namespace

std::vector<std::string> seeds() {
  return {tiffWith("ImageJ=1\nimages=2\nframes=2\nslices=1\nchannels=1\nunit=um\nspacing=2\nfinterval=3\n"
                   "cf=1\nc0=2\nc1=3\nvunit=\\u00B0C\n",
                   16),
          tiffWith("", 2, 3), tiffWith(R"({"shape": [2, 2, 8], "tensordesk": ""})", 12),
          tiffWith(R"(<OME><Pixels DimensionOrder="XYZCT" SizeZ="2" SizeC="3" SizeT="1" PhysicalSizeX="2">
              <Channel SamplesPerPixel="3"/><TiffData IFD="1" FirstZ="1"/></Pixels></OME>)",
                   1)};
}

void run(std::string_view input) {
  readAll(written("input.tif", input));
}

}  // namespace td::fuzz
