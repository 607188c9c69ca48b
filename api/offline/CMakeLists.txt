file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(precedent_offline STATIC ${sources})
target_link_libraries(precedent_offline PUBLIC precedent_input PRIVATE Boost::headers Eigen3::Eigen)
embed_resources(offline config/textbook.toml)
