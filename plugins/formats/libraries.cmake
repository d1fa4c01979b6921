# Shared with tests/fuzz, which builds the same sources.
find_package(EXPAT REQUIRED)
find_package(FastFloat REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
pkg_check_modules(SndFile REQUIRED IMPORTED_TARGET sndfile libmpg123)
pkg_check_modules(Tiff REQUIRED IMPORTED_TARGET libtiff-4>=4.5)
