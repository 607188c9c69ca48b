file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(precedent_service STATIC ${sources})
target_link_libraries(precedent_service
  PUBLIC precedent_input PkgConfig::rdkafka
  PRIVATE Boost::headers OpenSSL::SSL PkgConfig::prometheus PkgConfig::toml spdlog::spdlog)

file(GLOB console CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} console/*.js console/*.css console/*.html console/*.svg)
embed_resources(service api/service/routes/openapi.json ${console} ${CHART_JS})
