# Each uses only those above it, and the service and the offline commands do not use each other.
add_subdirectory(input)
add_subdirectory(service)
add_subdirectory(offline)
add_subdirectory(cli)
