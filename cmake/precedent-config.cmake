# find_package(precedent) gives precedent::engine, precedent::store and precedent::input. Each includes the last.
include(${CMAKE_CURRENT_LIST_DIR}/library-dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/targets.cmake)
