# Every library comes from the system. `./x` installs them on Debian and lists them elsewhere.
include(${CMAKE_CURRENT_LIST_DIR}/library-dependencies.cmake)

find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(spdlog REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)

find_library(CCTZ_LIBRARY cctz REQUIRED)
find_path(HNSWLIB_INCLUDE_DIR hnswlib/hnswlib.h REQUIRED)
find_file(CHART_JS chart.min.js PATH_SUFFIXES share/javascript/chart.js REQUIRED)
