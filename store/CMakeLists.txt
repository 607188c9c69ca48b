file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(precedent_store STATIC ${sources})
target_include_directories(precedent_store SYSTEM PRIVATE ${HNSWLIB_INCLUDE_DIR})
target_link_libraries(precedent_store
  PUBLIC precedent_engine
  PRIVATE Boost::headers fmt::fmt hwy::hwy OpenSSL::Crypto PkgConfig::rocksdb)
# Highway includes this file once for each instruction set, and hnswlib is configured by a macro.
set_source_files_properties(index/kernels.cpp index/hnsw.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
