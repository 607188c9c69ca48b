find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp)
add_executable(precedent_tests ${sources})
target_link_libraries(precedent_tests PRIVATE precedent_service Catch2::Catch2 rapidcheck PkgConfig::rocksdb hwy::hwy)
target_compile_definitions(precedent_tests PRIVATE CATCH_CONFIG_FAST_COMPILE)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(support/main.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_compile_options(precedent_tests PRIVATE -O1)
# Clang blames the tests for Catch2's __COUNTER__ and RapidCheck's std::aligned_storage.
target_compile_options(precedent_tests PRIVATE
  "$<$<CXX_COMPILER_ID:Clang>:-Wno-c2y-extensions;-Wno-deprecated-declarations>")
add_test(NAME unit COMMAND precedent_tests)

if(PRECEDENT_FUZZ)
  # Only the parsers are instrumented: in the scoring loops it would slow every test several times over.
  foreach(part IN ITEMS input service offline)
    target_compile_options(precedent_${part} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
  file(GLOB parsers ../store/format/*.cpp ../engine/encode/template.cpp)
  set_source_files_properties(${parsers} TARGET_DIRECTORY precedent_store precedent_engine
    PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
  set_source_files_properties(../store/index/graph.cpp ../store/index/hnsw.cpp TARGET_DIRECTORY precedent_store
    PROPERTIES COMPILE_OPTIONS "-fsanitize=fuzzer-no-link;-fno-sanitize-coverage=trace-cmp")
  file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.cpp)
  foreach(source IN LISTS fuzzers)
    get_filename_component(name ${source} NAME_WE)
    add_executable(fuzz_${name} ${source} fuzz/driver/entry.cpp)
    target_link_libraries(fuzz_${name} PRIVATE precedent_service precedent_offline)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  endforeach()
endif()

# So that the manual's example is compiled and linted with the rest.
add_library(example OBJECT ../docs/example/example.cpp)
target_link_libraries(example PRIVATE precedent_input)

add_library(c11_threads OBJECT sanitizer/c11_threads.cpp)
if(PRECEDENT_SANITIZE STREQUAL "thread")
  target_link_libraries(precedent PRIVATE c11_threads)
endif()
