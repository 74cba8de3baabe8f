# cmake -DROOT=FOLDER -DOUTPUT=FILE -P embed_files.cmake: writes the definition of kiln::embedded_files().
file(GLOB_RECURSE names RELATIVE ${ROOT} ${ROOT}/*.hip ${ROOT}/*.hpp)
set(entries "")
foreach(name IN LISTS names)
  file(READ ${ROOT}/${name} text)
  string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"runtime/compiler/source.hpp\"

std::span<const kiln::EmbeddedFile> kiln::embedded_files() {
  static constexpr EmbeddedFile files[] = {
${entries}};
  return files;
}
")
