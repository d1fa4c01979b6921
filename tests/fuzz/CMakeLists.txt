# A project of its own, since libFuzzer needs Clang; `run` beside this file configures it. Each fuzzer
# instruments the sources that it names, and takes the rest from the engine of the release build.
cmake_minimum_required(VERSION 3.25)
project(TensordeskFuzzers LANGUAGES CXX)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
set(CMAKE_CXX_STANDARD 20)
find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Zip REQUIRED IMPORTED_TARGET libzip)
include(${root}/plugins/formats/libraries.cmake)

include_directories(${root})
add_compile_options(-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -Wno-deprecated-declarations
  -fsanitize=address,fuzzer-no-link)
add_link_options(-fsanitize=address,fuzzer)
link_libraries(${root}/build/lib/libtensordesk.so fmt::fmt nlohmann_json::nlohmann_json FastFloat::fast_float
  EXPAT::EXPAT ICU::uc PkgConfig::Zip PkgConfig::Tiff PkgConfig::SndFile)

file(GLOB shared CONFIGURE_DEPENDS ${root}/plugins/formats/shared/*.cpp)
add_library(harness STATIC harness.cpp ${shared} ${root}/engine/base/literal_parser.cpp)

# td_add_fuzzer(NAME PATTERN...) builds fuzz_NAME.cpp with the sources that match, from the project's root.
function(td_add_fuzzer name)
  list(TRANSFORM ARGN PREPEND ${root}/)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(fuzz_${name} fuzz_${name}.cpp ${sources})
  target_link_libraries(fuzz_${name} harness)
endfunction()

td_add_fuzzer(formula engine/operation/curve_terms.cpp engine/ops/fitting/formula*.cpp
  engine/ops/fitting/evaluation.cpp engine/ops/fitting/voigt.cpp)
target_link_libraries(fuzz_formula cerf)
td_add_fuzzer(wav plugins/formats/audio/*.cpp)
td_add_fuzzer(matrix_market plugins/formats/matrix_market/*.cpp)
td_add_fuzzer(npy plugins/formats/npy/*.cpp)
td_add_fuzzer(sigmf plugins/formats/samples/*.cpp)
td_add_fuzzer(table plugins/formats/table/*.cpp)
td_add_fuzzer(tiff plugins/formats/tiff/*.cpp)
td_add_fuzzer(xlsx plugins/formats/table/*.cpp)
td_add_fuzzer(workspace engine/base/json_text.cpp engine/workspace/storage/manifest_*.cpp engine/workspace/step.cpp
  engine/tensor/axis.cpp engine/tensor/units/*.cpp)
set_source_files_properties(${root}/engine/workspace/storage/manifest_writer.cpp PROPERTIES COMPILE_DEFINITIONS TD_VERSION="0")
