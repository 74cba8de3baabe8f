kiln_sources(sources .)
add_library(kiln_cache OBJECT ${sources})
target_link_libraries(kiln_cache PRIVATE SQLiteCpp fmt::fmt PkgConfig::xxhash)
