find_package(benchmark REQUIRED)
find_package(OpenMP REQUIRED)
find_package(BLAS REQUIRED)
find_library(FAISS faiss REQUIRED)

foreach(name IN ITEMS index_bench scale_fill load peers/bare_server peers/hnsw_replay)
  get_filename_component(target ${name} NAME)
  add_executable(${target} ${name}.cpp)
  target_link_libraries(${target} PRIVATE precedent_api Boost::headers)
endforeach()
target_link_libraries(index_bench PRIVATE benchmark::benchmark ${FAISS} OpenMP::OpenMP_CXX BLAS::BLAS)
# hnswlib picks its vector instructions when it is compiled, so a peer gets all that this machine has.
target_compile_options(index_bench PRIVATE -march=native)
target_compile_options(hnsw_replay PRIVATE -march=native -O3)
