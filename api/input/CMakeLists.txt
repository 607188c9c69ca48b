file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(precedent_input STATIC ${sources})
target_link_libraries(precedent_input
  PUBLIC precedent_store fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE Boost::headers cctz::cctz CURL::libcurl ICU::uc OpenSSL::Crypto PkgConfig::toml ZLIB::ZLIB)
embed_resources(input api/input/config/built_in_model.json)
