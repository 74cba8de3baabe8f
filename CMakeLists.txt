cmake_minimum_required(VERSION 3.25)

file(STRINGS runtime/include/kiln/kiln.h version REGEX "^#define KILN_VERSION_")
list(TRANSFORM version REPLACE ".* " "")
list(JOIN version "." version)
project(kiln VERSION ${version} LANGUAGES C CXX)

option(KILN_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(KILN_SANITIZE "Build with AddressSanitizer and UBSan, emulated kernels included" OFF)
option(KILN_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)
option(KILN_HIP "Build the HIP back end if HIP is installed" ON)
option(KILN_CUDA "Build the CUDA back end if the toolkit is installed" ON)

include(cmake/build_options.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(cache)
add_subdirectory(runtime)
add_subdirectory(tuner)
if(KILN_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
