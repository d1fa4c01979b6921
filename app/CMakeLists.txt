add_subdirectory(python)
add_subdirectory(selftest)

add_executable(tensordesk main.cpp graphical_commands.cpp info.cpp)
target_link_libraries(tensordesk PRIVATE td_embedded CLI11::CLI11 nlohmann_json::nlohmann_json)
