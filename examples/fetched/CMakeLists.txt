cmake_minimum_required(VERSION 4.4)
project(uses_kiln LANGUAGES C CXX)

include(FetchContent)
FetchContent_Declare(kiln GIT_REPOSITORY ${KILN_URL} GIT_TAG main)
FetchContent_MakeAvailable(kiln)

add_executable(sddmm-c ../sddmm.c)
target_link_libraries(sddmm-c PRIVATE kiln::kiln)
add_executable(sddmm-cpp ../sddmm.cpp)
target_link_libraries(sddmm-cpp PRIVATE kiln::kiln)
