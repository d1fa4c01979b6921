file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(td_ui STATIC ${sources})
set_target_properties(td_ui PROPERTIES AUTOMOC ON)
target_link_libraries(td_ui PUBLIC td_engine Qt6::Widgets PRIVATE Qt6::Svg QCustomPlotQt6::QCustomPlotQt6)
target_compile_definitions(td_ui PUBLIC QCUSTOMPLOT_USE_LIBRARY)

set(folder ${PROJECT_SOURCE_DIR}/resources)
file(GLOB resources CONFIGURE_DEPENDS ${folder}/icons/*.svg ${folder}/themes/*.qss)
qt_add_resources(td_ui resources PREFIX / BASE ${folder} FILES ${resources})
