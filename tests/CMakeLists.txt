# Tests are built more often than their own code takes time.
string(REPLACE -O2 -O1 CMAKE_CXX_FLAGS_RELEASE ${CMAKE_CXX_FLAGS_RELEASE})

if(TD_SANITIZERS MATCHES "(a)ddress|(t)hread")
  # Python itself is not instrumented, so the sanitizer must be loaded before it, also in the workers of a batch.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=lib${CMAKE_MATCH_1}${CMAKE_MATCH_2}san.so
    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(preload LD_PRELOAD=${runtime}:libstdc++.so.6)
endif()

# Each test_*.cpp is one Qt Test program.
function(td_add_tests folder support)
  add_custom_target(${folder}_tests)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/test_*.cpp)
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    set_target_properties(${name} PROPERTIES AUTOMOC ON RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(${name} PRIVATE Qt6::Test ${support})
    add_dependencies(${name} td_plugins test_plugins)
    add_dependencies(${folder}_tests ${name})
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES LABELS ${folder} ENVIRONMENT "QT_QPA_PLATFORM=offscreen;${preload}")
  endforeach()
endfunction()

# One source, built for this version of the entry point and for another.
add_custom_target(test_plugins)
foreach(name IN ITEMS sample outdated)
  add_library(plugin_${name} MODULE support/sample_plugin.cpp)
  target_link_libraries(plugin_${name} PRIVATE td_engine)
  set_target_properties(plugin_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY plugins)
  add_dependencies(test_plugins plugin_${name})
endforeach()
target_compile_definitions(plugin_outdated PRIVATE tensordesk_extension_v1=tensordesk_extension_v0)

# The tests build the example as its users do. This gives the linter its compile commands.
file(GLOB sources CONFIGURE_DEPENDS ../plugins/example/*.cpp)
add_library(plugin_example OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(plugin_example PRIVATE td_options)
target_include_directories(plugin_example PRIVATE ../engine/sdk)

add_library(window_driver STATIC support/window_driver.cpp)
target_link_libraries(window_driver PUBLIC td_embedded Qt6::Test PRIVATE QCustomPlotQt6::QCustomPlotQt6)
target_compile_definitions(window_driver PUBLIC TD_PROGRAM="$<TARGET_FILE:tensordesk>" TD_PUBLIC_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
add_dependencies(window_driver tensordesk)

td_add_tests(engine td_engine)
td_add_tests(ui window_driver)

add_executable(bench_plots bench/plots.cpp)
set_target_properties(bench_plots PROPERTIES AUTOMOC ON RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(bench_plots PRIVATE window_driver QCustomPlotQt6::QCustomPlotQt6)

set(environment PYTHONPATH=${TD_PYTHON_FOLDER} PYTHONDONTWRITEBYTECODE=1 TENSORDESK=$<TARGET_FILE:tensordesk> ${preload})
add_test(NAME python COMMAND Python3::Interpreter -m pytest --numprocesses=auto --dist=loadfile WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(python PROPERTIES LABELS python COST 1000 ENVIRONMENT "${environment}")

add_test(NAME selftest COMMAND tensordesk-selftest)
set_tests_properties(selftest PROPERTIES LABELS devices)

add_subdirectory(cuda)
