add_executable(kiln-bench bars.cpp cold.cpp draws.cpp groups.cpp main.cpp rig.cpp speed.cpp start.cpp tuning.cpp)
target_link_libraries(kiln-bench PRIVATE kiln_tuner)
add_dependencies(kiln-bench kiln_command)

function(suits_nvcc result compiler)
  execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -ccbin ${compiler} -x cu -E /dev/null
                  RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

if(TARGET CUDA::cublas AND TARGET CUDA::cusparse AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  # nvcc refuses a GCC that is newer than itself.
  find_program(KILN_CUB_HOST_COMPILER NAMES ${CMAKE_CXX_COMPILER} g++-15 g++-14 g++-13 g++-12 VALIDATOR suits_nvcc)
  if(NOT KILN_CUB_HOST_COMPILER)
    message(WARNING "kiln-bench will have no peers, since nvcc accepts no g++ here. KILN_CUB_HOST_COMPILER can name one.")
  endif()
endif()

if(TARGET CUDA::cusparse AND KILN_CUB_HOST_COMPILER)
  target_sources(kiln-bench PRIVATE cuda/bsrmm.cpp cuda/bsrsm.cpp cuda/reduce.cpp
                 cuda/sddmm.cpp cuda/session.cpp cuda/vendor.cpp)
  # One call of nvcc spares the project a second language. Other GPUs run CUB from this one's PTX, or not at all.
  set(KILN_CUB_ARCHITECTURE sm_90 CACHE STRING "What the benchmark's CUB peers are compiled for")
  add_custom_command(OUTPUT cub.o DEPENDS cuda/cub.cu DEPFILE cub.d
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -ccbin ${KILN_CUB_HOST_COMPILER} -std=c++17 -O1 -arch=${KILN_CUB_ARCHITECTURE}
            -Werror all-warnings -Xcompiler -fPIC -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/runtime/include
            -MD -MF cub.d -c ${CMAKE_CURRENT_SOURCE_DIR}/cuda/cub.cu -o cub.o)
  target_sources(kiln-bench PRIVATE cub.o)
  target_link_libraries(kiln-bench PRIVATE CUDA::cublas CUDA::cusparse CUDA::cudart ${CMAKE_DL_LIBS})
else()
  target_sources(kiln-bench PRIVATE no_vendor.cpp)
endif()

kiln_unite(kiln-bench)
set_target_properties(kiln-bench PROPERTIES INSTALL_RPATH $ORIGIN/${KILN_BIN_TO_LIB} INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS kiln-bench)
