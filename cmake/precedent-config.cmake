# find_package(precedent) gives precedent::engine, and precedent::store, which includes it.
include(${CMAKE_CURRENT_LIST_DIR}/library-dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/targets.cmake)
