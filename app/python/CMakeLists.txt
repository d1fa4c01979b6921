file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
Python3_add_library(td_native MODULE WITH_SOABI ${sources})
target_link_libraries(td_native PRIVATE td_engine pybind11::headers)
set_target_properties(td_native PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${TD_PYTHON_FOLDER}/tensordesk CXX_VISIBILITY_PRESET hidden)

file(GLOB package CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} tensordesk/*.py* tensordesk/py.typed)
foreach(file IN LISTS package)
  add_custom_command(OUTPUT ${TD_PYTHON_FOLDER}/${file} DEPENDS ${file}
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${TD_PYTHON_FOLDER}/${file})
endforeach()
list(TRANSFORM package PREPEND ${TD_PYTHON_FOLDER}/)
# Python cannot load a sanitized module unaided.
if(NOT TD_SANITIZERS)
  set(stub ${TD_PYTHON_FOLDER}/tensordesk/__init__.pyi)
  add_custom_command(OUTPUT ${stub} DEPENDS td_engine td_native ${package} WORKING_DIRECTORY ${TD_PYTHON_FOLDER}
    COMMAND ${CMAKE_COMMAND} -E env --unset=TENSORDESK_PLUGIN_PATH $<TARGET_FILE:Python3::Interpreter> -B -m tensordesk._generate ${stub})
  list(APPEND package ${stub})
endif()
add_custom_target(td_python ALL DEPENDS td_native td_plugins ${package})

td_install(td_native ${TD_INSTALL_PYTHON})
install(FILES ${package} DESTINATION ${TD_INSTALL_PYTHON})
