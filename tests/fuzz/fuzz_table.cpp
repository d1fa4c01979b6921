#include "tests/fuzz/harness.h"

namespace td::fuzz {

std::vector<std::string> seeds() {
  return {"time (s),left (V),right [V]\n0,1.5,-2\n0.25,\"1,250.5\",3D-3\n0.5,,(7)\n",
          "\ufeffRun 7;;\r\n# note\r\nt;a;b\r\ns;V;-\r\n0;1,5;NA\r\n1;2,5 V;1+2i\r\nTotal;4;\r\n",
          "date\tvalue\n2024-01-12T12:00:00.5+01:00\t1\n13/01/2024 1:00 PM\t2\n14 Jan 2024\t#N/A\n",
          "  a b  c (m)\n x 1 2\n y 3 4\n",
          ",240,250,260,270\n300,1.5,2,0,0\n310,3,4,0,0\n",
          "Rate,4,,0,1.5,,Gain,2\nUnit,\"V\",,1,2.5,,Mode,AC\n,,,2,3.5\n,,,3,4.5\n"};
}

void run(std::string_view input) {
  // The length chooses the options, so that every input stays a file that can be opened by hand.
  static const std::vector<Arguments> options{{},
                                              {},
                                              {{"dayfirst", true}, {"decimal", ","}},
                                              {{"header", false}, {"index", 1}},
                                              {{"skiprows", 1}, {"max_rows", 4}}};
  readAll(written("input.csv", input), options[input.size() % options.size()]);
}

}  // namespace td::fuzz
