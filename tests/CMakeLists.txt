find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

set(KILN_DATA_DIR ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH "Public test data; tests that need it skip without it")

# Tests spend their time in the product, and optimizing them would double the build.
add_compile_options(-O0)
add_compile_definitions(KILN_DATA_DIR="${KILN_DATA_DIR}" KILN_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

add_executable(kiln-planted planted/main.cpp)
target_link_libraries(kiln-planted PRIVATE kiln_tuner)

add_executable(kiln-stress stress/main.cpp)
target_link_libraries(kiln-stress PRIVATE kiln fmt::fmt Threads::Threads)
add_dependencies(kiln-stress kiln_emulator)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
list(FILTER sources EXCLUDE REGEX "/device/hip/[^/]*$")
add_executable(kiln-tests support/main.cpp ${sources})
kiln_unite(kiln-tests)
kiln_precompile(kiln-tests <complex> <gmock/gmock.h> <nlohmann/json.hpp>)
target_link_libraries(kiln-tests PRIVATE kiln_tuner GTest::gmock rapidcheck SQLiteCpp SQLite3::SQLite3)
add_dependencies(kiln-tests kiln_command kiln-bench kiln-planted kiln-stress kiln_emulator
  example-bsrmm-cpp example-bsrsm-cpp example-sddmm-c example-sddmm-cpp example-solver-cpp
  example-reductions-cpp example-stencil-cpp example-transpose-cpp)

gtest_discover_tests(kiln-tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 600)

# A program of its own, since it stands in for HIP's functions.
if(HIP_FOUND)
  # Only its name matters.
  file(CONFIGURE OUTPUT other_hip.c CONTENT "int other_hip;\n")
  add_library(other_hip SHARED ${CMAKE_CURRENT_BINARY_DIR}/other_hip.c)
  set_target_properties(other_hip PROPERTIES OUTPUT_NAME amdhip64 SOVERSION 4 LIBRARY_OUTPUT_DIRECTORY other_hip)

  kiln_sources(sources runtime/device/hip)
  add_executable(kiln-hip-tests support/main.cpp ${sources})
  kiln_unite(kiln-hip-tests)
  set_target_properties(kiln-hip-tests PROPERTIES ENABLE_EXPORTS ON)
  target_compile_definitions(kiln-hip-tests PRIVATE __HIP_PLATFORM_AMD__ KILN_HIP_LIBRARY="${HIP_LIBRARY}"
                             KILN_OTHER_HIP="$<TARGET_FILE:other_hip>")
  target_include_directories(kiln-hip-tests SYSTEM PRIVATE ${HIP_INCLUDE_DIR})
  target_link_libraries(kiln-hip-tests PRIVATE kiln_tuner GTest::gmock SQLiteCpp)
  add_dependencies(kiln-hip-tests kiln_hip kiln_command other_hip)
  gtest_discover_tests(kiln-hip-tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 600)
endif()
