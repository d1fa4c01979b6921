include(libraries.cmake)
pkg_check_modules(Matio REQUIRED IMPORTED_TARGET matio zlib)
pkg_check_modules(HDF5 REQUIRED IMPORTED_TARGET hdf5)
find_library(HDF5_HIGH_LEVEL hdf5_hl HINTS ${HDF5_LIBRARY_DIRS} REQUIRED)

# Each plugin takes from this archive, and from its libraries, only what it uses.
file(GLOB sources CONFIGURE_DEPENDS shared/*.cpp)
add_library(format_shared STATIC ${sources})
target_link_libraries(format_shared PUBLIC td_engine ICU::uc PkgConfig::Zip EXPAT::EXPAT)
target_link_options(format_shared INTERFACE LINKER:--as-needed LINKER:--exclude-libs,ALL)

td_add_plugin(format_npy npy format_shared)
td_add_plugin(format_audio audio format_shared PkgConfig::SndFile)
td_add_plugin(format_table table format_shared FastFloat::fast_float)
td_add_plugin(format_matrix_market matrix_market format_shared FastFloat::fast_float)
td_add_plugin(format_samples samples format_shared nlohmann_json::nlohmann_json)
td_add_plugin(format_tiff tiff format_shared PkgConfig::Tiff nlohmann_json::nlohmann_json)
td_add_plugin(format_hdf5 hdf5 format_shared PkgConfig::HDF5 ${HDF5_HIGH_LEVEL})
td_add_plugin(format_mat mat format_shared ${CMAKE_DL_LIBS})

# matio runs in a program of its own, beside the plugin.
file(GLOB sources CONFIGURE_DEPENDS mat/helper/*.cpp)
add_executable(mat_helper ${sources})
target_link_libraries(mat_helper PRIVATE td_options fmt::fmt PkgConfig::Matio PkgConfig::HDF5)
set_target_properties(mat_helper PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TD_PLUGIN_FOLDER})
add_dependencies(format_mat mat_helper)
td_optimize_lightly(format_hdf5 format_mat)
install(TARGETS mat_helper DESTINATION ${TD_INSTALL_PLUGINS})
