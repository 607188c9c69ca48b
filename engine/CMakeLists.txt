file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(precedent_engine STATIC ${sources})
target_include_directories(precedent_engine PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_compile_features(precedent_engine PUBLIC cxx_std_23)
target_link_libraries(precedent_engine
  PUBLIC Threads::Threads
  PRIVATE Boost::headers fmt::fmt OpenSSL::Crypto ICU::uc PkgConfig::xxhash PkgConfig::xgboost nlohmann_json::nlohmann_json)
