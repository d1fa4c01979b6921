find_package(FastFloat REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
pkg_check_modules(SndFile REQUIRED IMPORTED_TARGET sndfile)

td_add_plugin(format_npy npy)
td_add_plugin(format_audio audio PkgConfig::SndFile)
td_add_plugin(format_table table FastFloat::fast_float ICU::uc)
