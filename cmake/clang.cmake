# Clang 22 with the standard library of the default g++. Left alone, it would take the system's, which may be older.
set(CMAKE_C_COMPILER clang-22)
set(CMAKE_CXX_COMPILER clang++-22)
execute_process(COMMAND g++ -print-libgcc-file-name OUTPUT_VARIABLE libgcc OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
file(REAL_PATH ${libgcc} libgcc)
cmake_path(GET libgcc PARENT_PATH gcc_folder)
set(CMAKE_CXX_FLAGS_INIT --gcc-install-dir=${gcc_folder})
