kiln_sources(sources . caches cli cli/cache measure patterns search workers workloads)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(kiln_tuner STATIC ${sources})
kiln_precompile(kiln_tuner <future> <nlohmann/json.hpp>)
target_link_libraries(kiln_tuner PUBLIC kiln fmt::fmt nlohmann_json::nlohmann_json CLI11::CLI11 Threads::Threads ZLIB::ZLIB)

add_executable(kiln_command cli/main.cpp)
target_link_libraries(kiln_command PRIVATE kiln_tuner)
set_target_properties(kiln_command PROPERTIES OUTPUT_NAME kiln)

add_executable(kiln-bench bench/groups.cpp bench/main.cpp bench/rig.cpp bench/speed.cpp bench/start.cpp
               bench/tuning.cpp)
target_link_libraries(kiln-bench PRIVATE kiln_tuner)
add_dependencies(kiln-bench kiln_command)
if(TARGET CUDA::cublas AND TARGET CUDA::cusparse AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  target_sources(kiln-bench PRIVATE bench/cuda/bsrmm.cpp bench/cuda/bsrsm.cpp bench/cuda/reduce.cpp
                 bench/cuda/sddmm.cpp bench/cuda/session.cpp bench/cuda/vendor.cpp)
  # One call of nvcc spares the project a second language. Other GPUs run CUB from this one's PTX, or not at all.
  set(KILN_CUB_ARCHITECTURE sm_90 CACHE STRING "What the benchmark's CUB peers are compiled for")
  add_custom_command(OUTPUT cub.o DEPENDS bench/cuda/cub.cu DEPFILE cub.d
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -ccbin ${CMAKE_CXX_COMPILER} -std=c++17 -O1 -arch=${KILN_CUB_ARCHITECTURE}
            -Werror all-warnings -Xcompiler -fPIC -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/runtime/include
            -MD -MF cub.d -c ${CMAKE_CURRENT_SOURCE_DIR}/bench/cuda/cub.cu -o cub.o)
  target_sources(kiln-bench PRIVATE cub.o)
  target_link_libraries(kiln-bench PRIVATE CUDA::cublas CUDA::cusparse CUDA::cudart ${CMAKE_DL_LIBS})
else()
  target_sources(kiln-bench PRIVATE bench/no_vendor.cpp)
endif()

