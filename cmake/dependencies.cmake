# Every library comes from the system. `./x` installs them with apt, and lists them elsewhere.
include(${CMAKE_CURRENT_LIST_DIR}/library-dependencies.cmake)

find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(spdlog REQUIRED)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(rdkafka REQUIRED IMPORTED_TARGET rdkafka)

find_path(HNSWLIB_INCLUDE_DIR hnswlib/hnswlib.h REQUIRED)
find_file(CHART_JS chart.min.js PATH_SUFFIXES share/javascript/chart.js REQUIRED)
