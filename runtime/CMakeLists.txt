set(kernel_folder ${PROJECT_SOURCE_DIR}/kernel_sources)
set(embed_script ${PROJECT_SOURCE_DIR}/cmake/embed_files.cmake)
file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS ${kernel_folder}/*)
add_custom_command(OUTPUT embedded_files.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${kernel_folder} -DOUTPUT=embedded_files.cpp -P ${embed_script}
  DEPENDS ${kernel_files} ${embed_script})

kiln_sources(sources api compiler device engine ops support user)
add_library(kiln SHARED ${sources} embedded_files.cpp)
kiln_unite(kiln)
kiln_precompile(kiln)
target_include_directories(kiln PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(kiln PUBLIC cxx_std_17)
target_link_libraries(kiln PRIVATE kiln_cache fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
# Devices and loaded kernels live as long as the process, so the library must not be unloaded.
target_link_options(kiln PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                    LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
set_target_properties(kiln PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_compile_definitions(kiln PRIVATE
  KILN_LIB_TO_BIN="${KILN_LIB_TO_BIN}"
  KILN_HOST_COMPILER="${CMAKE_CXX_COMPILER}"
  KILN_HIP_LIBRARY_FOLDER="${HIP_LIBRARY_DIR}"
  KILN_HIP_RUNTIME="libamdhip64.so.${HIP_MAJOR}"
  KILN_CUDA_LIBRARY_FOLDER="${CUDAToolkit_LIBRARY_DIR}")

# A program that links this has the back ends and the command built too. They cannot be the library's own
# dependencies, as they link it.
add_library(kiln_whole INTERFACE)
target_link_libraries(kiln_whole INTERFACE kiln)
add_library(kiln::kiln ALIAS kiln_whole)

function(kiln_backend name)
  add_library(kiln_${name} MODULE ${ARGN})
  target_link_libraries(kiln_${name} PRIVATE kiln fmt::fmt)
  target_link_options(kiln_${name} PRIVATE LINKER:-Bsymbolic-functions LINKER:--no-undefined)
  set_target_properties(kiln_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/kiln
                        INSTALL_RPATH $ORIGIN/..)
  add_dependencies(kiln_whole kiln_${name})
  install(TARGETS kiln_${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/kiln)
  message(STATUS "kiln: building the ${name} back end")
endfunction()

kiln_sources(emulator_sources device/emulator)
kiln_backend(emulator ${emulator_sources})
target_link_libraries(kiln_emulator PRIVATE Boost::context)
if(KILN_SANITIZE)
  # As in the kernels, which run on the same fibers.
  set_source_files_properties(device/emulator/scheduler.cpp PROPERTIES COMPILE_OPTIONS --param=asan-use-after-return=0)
elseif(KILN_SANITIZE_THREADS)
  # It loses track of a stack that fibers switch. One grid runs at a time, under a mutex that it still sees.
  set_source_files_properties(device/emulator/scheduler.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
endif()

if(HIP_FOUND)
  kiln_backend(hip device/gpu/gpu_device.cpp device/gpu/hip.cpp)
  target_compile_definitions(kiln_hip PRIVATE __HIP_PLATFORM_AMD__)
  target_include_directories(kiln_hip SYSTEM PRIVATE ${HIP_INCLUDE_DIR})
  target_link_libraries(kiln_hip PRIVATE ${HIP_LIBRARY})
  set_target_properties(kiln_hip PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

if(CUDAToolkit_FOUND)
  kiln_backend(cuda device/gpu/gpu_device.cpp device/gpu/cuda.cpp)
  target_compile_definitions(kiln_cuda PRIVATE KILN_CUDA)
  target_link_libraries(kiln_cuda PRIVATE CUDA::cuda_driver)
  # Without a driver this links the toolkit's stub, which must not be found at run time.
  set_target_properties(kiln_cuda PROPERTIES SKIP_BUILD_RPATH ON)
endif()
