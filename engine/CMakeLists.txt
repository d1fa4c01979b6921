file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(TD_SANITIZERS MATCHES thread)
  list(FILTER sources EXCLUDE REGEX parallel_tbb)
else()
  list(FILTER sources EXCLUDE REGEX parallel_threads)
endif()

add_library(td_engine SHARED ${sources})
set_target_properties(td_engine PROPERTIES OUTPUT_NAME tensordesk)
target_link_libraries(td_engine
  PUBLIC td_options fmt::fmt Threads::Threads
  PRIVATE PkgConfig::Zip OpenSSL::Crypto nlohmann_json::nlohmann_json
          Eigen3::Eigen PkgConfig::Highway TBB::tbb ${FFTW_DOUBLE_THREADS} ${FFTW_SINGLE_THREADS} PkgConfig::FFTW PkgConfig::OpenBLAS ${CMAKE_DL_LIBS})
target_compile_options(td_engine PRIVATE -fno-semantic-interposition -ffp-contract=off)
target_link_options(td_engine PRIVATE -Wl,-Bsymbolic-functions)
set_source_files_properties(runtime/runtime.cpp workspace/manifest_writer.cpp
  PROPERTIES COMPILE_DEFINITIONS TD_VERSION="${PROJECT_VERSION}")
file(GLOB vector_sources CONFIGURE_DEPENDS cpu/vector/*.cpp)
set_source_files_properties(${vector_sources} cpu/fft.cpp cpu/fft_long.cpp cpu/map_unary.cpp cpu/map_binary.cpp cpu/reduce.cpp
  cpu/gemm.cpp cpu/segment_spectra.cpp tensor/host_copy.cpp
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
install(TARGETS td_engine DESTINATION ${TD_INSTALL_ROOT}/lib)
