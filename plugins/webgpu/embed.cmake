# Run as a script: writes the text of each file in FOLDER to OUTPUT, as entries of a C++ table.
file(GLOB shaders ${FOLDER}/*.wgsl)
set(entries "")
foreach(shader IN LISTS shaders)
  get_filename_component(name ${shader} NAME_WE)
  file(READ ${shader} text)
  string(APPEND entries "{\"${name}\", R\"wgsl(${text})wgsl\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${entries}")
