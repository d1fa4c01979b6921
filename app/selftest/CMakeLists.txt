file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tensordesk-selftest ${sources})
target_link_libraries(tensordesk-selftest PRIVATE td_engine CLI11::CLI11)
add_dependencies(tensordesk-selftest td_plugins)
