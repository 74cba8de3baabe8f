kiln_sources(sources .)
add_library(kiln_cache OBJECT ${sources})
kiln_unite(kiln_cache)
target_link_libraries(kiln_cache PRIVATE SQLiteCpp SQLite3::SQLite3 fmt::fmt nlohmann_json::nlohmann_json PkgConfig::xxhash)
