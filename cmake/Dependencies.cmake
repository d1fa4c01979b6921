# The packages that provide these are listed in installer/packages.txt. Plugins find their own.
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(TBB REQUIRED)
find_package(Eigen3 3.4 REQUIRED)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets Svg PrintSupport Test)
find_package(QCustomPlotQt6 REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3 fftw3f)
pkg_check_modules(OpenBLAS REQUIRED IMPORTED_TARGET openblas lapacke)
pkg_check_modules(Zip REQUIRED IMPORTED_TARGET libzip)
find_library(FFTW_DOUBLE_THREADS fftw3_threads HINTS ${FFTW_LIBRARY_DIRS} REQUIRED)
find_library(FFTW_SINGLE_THREADS fftw3f_threads HINTS ${FFTW_LIBRARY_DIRS} REQUIRED)

# The first python3 on PATH may be a private one, without the packaged NumPy.
if(NOT DEFINED Python3_EXECUTABLE AND EXISTS /usr/bin/python3)
  set(Python3_EXECUTABLE /usr/bin/python3)
endif()
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter Development)
find_package(pybind11 2.10 REQUIRED)
