add_subdirectory(selftest)

add_library(td_embedded STATIC python/embedded.cpp)
target_link_libraries(td_embedded PUBLIC td_ui PRIVATE pybind11::headers Python3::Python)
target_compile_definitions(td_embedded PRIVATE TD_PYTHON_EXECUTABLE="${Python3_EXECUTABLE}")
add_dependencies(td_embedded td_python)

add_executable(tensordesk main.cpp graphical_commands.cpp info.cpp)
target_link_libraries(tensordesk PRIVATE td_embedded CLI11::CLI11 nlohmann_json::nlohmann_json)

td_optimize_lightly(td_embedded tensordesk)
add_custom_target(programs DEPENDS tensordesk tensordesk-selftest)
td_install(tensordesk ${TD_INSTALL_ROOT}/bin)
td_install(tensordesk-selftest ${TD_INSTALL_ROOT}/bin)
