# A plugin is a folder of sources with one TD_PLUGIN entry point.
function(td_add_plugin name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${name} MODULE ${sources})
  target_link_libraries(${name} PRIVATE td_engine ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${TD_PLUGIN_FOLDER})
  add_dependencies(td_plugins ${name})
  td_install(${name} ${TD_INSTALL_PLUGINS})
endfunction()

add_custom_target(td_plugins)
add_subdirectory(formats)
add_subdirectory(cuda)
add_subdirectory(webgpu)
