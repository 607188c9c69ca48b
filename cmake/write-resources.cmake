# cmake -DROOT=dir -DFILES=a|b -DOUT=file -P embed.cmake
# Writes the definition of api/${PART}/resources.hpp. A file outside ROOT is known by its name alone.
string(REPLACE "|" ";" files "${FILES}")
set(lookups "")
foreach(file IN LISTS files)
  if(IS_ABSOLUTE "${file}")
    file(READ "${file}" bytes HEX)
    get_filename_component(file "${file}" NAME)
  else()
    file(READ "${ROOT}/${file}" bytes HEX)
  endif()
  string(LENGTH "${bytes}" digits)
  math(EXPR size "${digits} / 2")
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND lookups "  if (path == \"${file}\") return std::string_view(\"${bytes}\", ${size});\n")
endforeach()
file(WRITE "${OUT}" "#include \"api/${PART}/resources.hpp\"

std::optional<std::string_view> precedent::${PART}_resource(std::string_view path) {
${lookups}  return std::nullopt;
}
")
