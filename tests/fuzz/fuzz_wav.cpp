#include "tests/fuzz/harness.h"

namespace td::fuzz {

std::vector<std::string> seeds() {
  using namespace std::string_literals;
  const std::string format = "fmt \20\0\0\0\1\0\1\0@\37\0\0\200>\0\0\2\0\20\0"s;
  const std::string samples(40, '\1');
  return {"RIFF\0\0\0\0WAVE"s + format + "data\0\0\0\0"s + samples,
          "RIFFX\0\0\0WAVE"s + format + "data(\0\0\0"s + samples + "LIST\4\0\0\0INFO"s,
          "RF64\377\377\377\377WAVEds64\34\0\0\0"s + std::string(28, '\0') + format + "data\377\377\377\377" +
              samples};
}

void run(std::string_view input) {
  readAll(written("input.wav", input));
}

}  // namespace td::fuzz
