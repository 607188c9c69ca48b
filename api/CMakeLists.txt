file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.cpp$")
add_library(precedent_api STATIC ${sources})
target_link_libraries(precedent_api
  PUBLIC precedent_store fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE Boost::headers ICU::uc OpenSSL::SSL PkgConfig::prometheus PkgConfig::toml ZLIB::ZLIB
          ${CCTZ_LIBRARY} CURL::libcurl spdlog::spdlog)

# The files that api/resources.hpp serves.
file(GLOB console CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} console/*.js console/*.css console/*.html console/*.svg)
set(resources config/textbook.toml api/routes/openapi.json ${console} ${CHART_JS})
list(JOIN resources "|" joined)
list(TRANSFORM resources PREPEND ${PROJECT_SOURCE_DIR}/ REGEX "^[^/]")
add_custom_command(
  OUTPUT resources.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DFILES=${joined} -DOUT=resources.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${resources} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  VERBATIM)
target_sources(precedent_api PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/resources.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/resources.cpp
  PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(precedent cli/main.cpp)
target_compile_definitions(precedent PRIVATE PRECEDENT_VERSION="${PROJECT_VERSION}")
target_link_libraries(precedent PRIVATE precedent_api CLI11::CLI11)
if(NOT PRECEDENT_SANITIZE)
  pkg_check_modules(jemalloc REQUIRED IMPORTED_TARGET jemalloc)
  target_link_libraries(precedent PRIVATE PkgConfig::jemalloc)
endif()
