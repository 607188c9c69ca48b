file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(precedent_store STATIC ${sources})
target_include_directories(precedent_store SYSTEM PRIVATE ${HNSWLIB_INCLUDE_DIR})
target_link_libraries(precedent_store
  PUBLIC precedent_engine
  PRIVATE fmt::fmt hwy::hwy OpenSSL::Crypto PkgConfig::rocksdb)
