cmake_minimum_required(VERSION 3.25)
project(Tensordesk VERSION 0.1.0 LANGUAGES CXX)

option(TD_WARNINGS_AS_ERRORS "Fail on any compiler warning" OFF)
set(TD_SANITIZERS "" CACHE STRING "The value of -fsanitize=, if any")

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(CTest)

add_subdirectory(engine)
add_subdirectory(plugins)
add_subdirectory(ui)
add_subdirectory(app)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
