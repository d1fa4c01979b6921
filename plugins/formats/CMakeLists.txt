include(libraries.cmake)

# Each plugin takes from this archive, and from its libraries, only what it uses.
file(GLOB sources CONFIGURE_DEPENDS shared/*.cpp)
add_library(format_shared STATIC ${sources})
target_link_libraries(format_shared PUBLIC td_engine ICU::uc PkgConfig::Zip EXPAT::EXPAT)
target_link_options(format_shared INTERFACE LINKER:--as-needed LINKER:--exclude-libs,ALL)

td_add_plugin(format_npy npy format_shared)
td_add_plugin(format_audio audio PkgConfig::SndFile)
td_add_plugin(format_table table format_shared FastFloat::fast_float)
td_add_plugin(format_matrix_market matrix_market format_shared FastFloat::fast_float)
td_add_plugin(format_samples samples format_shared nlohmann_json::nlohmann_json)
