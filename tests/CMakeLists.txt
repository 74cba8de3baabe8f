find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

set(KILN_DATA_DIR ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH "Public test data; tests that need it skip without it")

# Tests spend their time in the product, and optimizing them would double the build.
add_compile_options(-O0)

add_executable(kiln-planted planted/main.cpp)
target_link_libraries(kiln-planted PRIVATE kiln_tuner)

add_executable(kiln-stress stress/main.cpp)
target_link_libraries(kiln-stress PRIVATE kiln fmt::fmt Threads::Threads)
add_dependencies(kiln-stress kiln_emulator)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(kiln-tests support/main.cpp ${sources})
kiln_precompile(kiln-tests <complex> <gmock/gmock.h> <nlohmann/json.hpp>)
target_compile_definitions(kiln-tests PRIVATE KILN_DATA_DIR="${KILN_DATA_DIR}" KILN_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(kiln-tests PRIVATE kiln_tuner GTest::gmock rapidcheck SQLiteCpp SQLite::SQLite3)
add_dependencies(kiln-tests kiln_command kiln-bench kiln-planted kiln-stress kiln_emulator
  example-bsrmm-cpp example-bsrsm-cpp example-sddmm-c example-sddmm-cpp example-solver-cpp
  example-reductions-cpp example-stencil-cpp example-transpose-cpp)

gtest_discover_tests(kiln-tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 600)
