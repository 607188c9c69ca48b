# Builds files into the target precedent_PART. Their paths are absolute, or relative to the project.
function(embed_resources part)
  set(resources ${ARGN})
  list(JOIN resources "|" joined)
  list(TRANSFORM resources PREPEND ${PROJECT_SOURCE_DIR}/ REGEX "^[^/]")
  set(script ${PROJECT_SOURCE_DIR}/cmake/write-resources.cmake)
  add_custom_command(
    OUTPUT resources.cpp
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DPART=${part} -DFILES=${joined} -DOUT=resources.cpp
            -P ${script}
    DEPENDS ${resources} ${script}
    VERBATIM)
  target_sources(precedent_${part} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/resources.cpp)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/resources.cpp
    PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
