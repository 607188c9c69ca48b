cmake_minimum_required(VERSION 4.4)
project(precedent VERSION 0.1.0 LANGUAGES C CXX)

if((CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16) OR
   (CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 22))
  message(FATAL_ERROR "Precedent needs GCC 16 or Clang 22, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}.")
endif()

option(PRECEDENT_TESTS "Build the tests" OFF)
option(PRECEDENT_BENCH "Build the benchmarks" OFF)
option(PRECEDENT_FUZZ "Build the libFuzzer targets, with Clang" OFF)
option(PRECEDENT_WERROR "Treat warnings as errors" OFF)
set(PRECEDENT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# -O3 takes longer to compile, and the loops that gain from it need only the vectoriser.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
  add_compile_options(-ftree-vectorize)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# Fused multiply-adds round differently, and would make vectors and scores depend on the processor.
add_compile_options(-ffp-contract=off -fno-math-errno -Wall -Wextra -Wpedantic -Wshadow -Wconversion
                    -Wno-sign-conversion -Wno-float-conversion)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC reports this falsely inside std::optional.
  add_compile_options(-Wno-maybe-uninitialized)
  if(CMAKE_UNITY_BUILD)
    # It takes the sources of a batch for headers, which may not hold such types.
    add_compile_options(-Wno-subobject-linkage)
    # Each source alone may grow by inlining as if it had 10,000 instructions, so a batch gets twenty times that.
    add_compile_options(--param=large-unit-insns=200000)
  endif()
elseif(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  add_compile_options(-Wno-implicit-float-conversion)
endif()
add_compile_options(-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
if(PRECEDENT_WERROR)
  add_compile_options(-Werror)
endif()
if(PRECEDENT_SANITIZE)
  add_compile_options(-fsanitize=${PRECEDENT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${PRECEDENT_SANITIZE})
endif()

include(cmake/dependencies.cmake)
include(cmake/resources.cmake)
include(cmake/runtime.cmake)

# api -> store -> engine.
add_subdirectory(engine)
add_subdirectory(store)
add_subdirectory(api)

include(cmake/install.cmake)

if(PRECEDENT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(PRECEDENT_BENCH)
  add_subdirectory(bench)
endif()
