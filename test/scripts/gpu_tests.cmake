# The programs that need a GPU. Without device code, each is one skipped test, and nvcc's front end reads
# their sources.

set(for_gpu ${for_both} flat/streams.cu flat/stream_order.cu flat/constant_order.cu reduce/streams.cu rows/streams.cu
    indexed/streams.cu indexed/curand.cu segments/streams.cu divider/exhaustive.cu facade.cu huge.cu launches.cu)
set(relocatable relocatable/from_device.cu relocatable/far_call.cu relocatable/many_registers.cu)
add_custom_target(gpu_suite)

if(NOT LOCKSTEP_DEVICE_CODE)
  set(parts "^(indexed|rows|recipes|soak)" "^(reduce|batched|segments|huge|launches)" "^(strided|new_kind|flat|divider|facade)")
  lockstep_join_parts(sources .cu ${for_gpu} soak.cu reduce/default_scratch.cu recipes.cu)
  lockstep_join(joined/libraries.cu libraries/unloading.cu libraries/plug_in.cu libraries/main.cu)
  lockstep_add_front_end_check(gpu_front_end ${sources} faults.cu ${CMAKE_CURRENT_BINARY_DIR}/joined/libraries.cu)
  target_compile_definitions(gpu_front_end PRIVATE PLUG_IN=__FILE__)
  lockstep_join(joined/relocatable.cu ${relocatable})
  lockstep_add_front_end_check(gpu_relocatable_front_end ${CMAKE_CURRENT_BINARY_DIR}/joined/relocatable.cu)
  target_compile_options(gpu_relocatable_front_end PRIVATE -rdc=true)
  if(TARGET cpu_nvrtc)
    lockstep_join(joined/text.cu nvrtc/results.cpp nvrtc/beside_ready_ops.cu)
    target_sources(gpu_front_end PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/joined/text.cu)
  endif()
  foreach(name IN ITEMS gpu gpu_soak gpu_scratch gpu_faults gpu_debug gpu_relocatable gpu_ptx_80 gpu_fast_math
                        gpu_integer_limbs gpu_recipes gpu_nvrtc gpu_unloading libraries.forward libraries.backward)
    add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "skipped: LOCKSTEP_DEVICE_CODE is off")
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  endforeach()
  return()
endif()

# The C++ sources of a folder are compiled as one CUDA file.
function(lockstep_add_gpu_tests name)
  set(sources ${ARGN})
  list(FILTER sources INCLUDE REGEX "\\.cu$")
  list(FILTER ARGN INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS ARGN)
    string(REGEX MATCH "^[a-z_]+" folder ${source})
    list(APPEND in_${folder} ${source})
    list(APPEND folders ${folder})
  endforeach()
  foreach(folder IN LISTS folders)
    lockstep_join(as_cuda/${name}/${folder}.cu ${in_${folder}})
    list(APPEND sources ${CMAKE_CURRENT_BINARY_DIR}/as_cuda/${name}/${folder}.cu)
  endforeach()
  lockstep_add_catch_tests(${name} ${sources})
  target_compile_options(${name} PRIVATE --extended-lambda)
  add_dependencies(gpu_suite ${name})
endfunction()

lockstep_add_gpu_tests(gpu ${for_gpu})
target_sources(gpu PRIVATE support/portable_clusters.cu)
target_link_options(gpu PRIVATE LINKER:--wrap=cudaOccupancyMaxPotentialClusterSize)

# For tests that measure or fill the whole device's memory.
function(lockstep_add_lone_gpu_tests name)
  lockstep_add_gpu_tests(${name} ${ARGN})
  file(CONFIGURE OUTPUT ${name}_alone.cmake CONTENT "set_tests_properties(\${${name}_TESTS} PROPERTIES RUN_SERIAL ON)" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}_alone.cmake)
endfunction()
lockstep_add_lone_gpu_tests(gpu_soak soak.cu)
lockstep_add_lone_gpu_tests(gpu_scratch reduce/default_scratch.cu)

add_executable(gpu_faults faults.cu)
lockstep_own_target(gpu_faults)
add_dependencies(gpu_suite gpu_faults)
foreach(mistake IN ITEMS gather scatter rows folded total scanned walked)
  lockstep_add_program_test(gpu_faults.${mistake} gpu_faults ${mistake})
endforeach()

lockstep_add_gpu_tests(gpu_debug flat/odd_sizes.cpp)
target_compile_options(gpu_debug PRIVATE -G)
lockstep_add_gpu_tests(gpu_relocatable flat/odd_sizes.cpp ${relocatable})
set_target_properties(gpu_relocatable PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
lockstep_add_gpu_tests(gpu_ptx_80 flat/stream_order.cu)
set_target_properties(gpu_ptx_80 PROPERTIES CUDA_ARCHITECTURES 80-virtual)
lockstep_add_gpu_tests(gpu_fast_math divider/exact.cpp reduce/extremes.cpp rows/numbers.cpp)
target_compile_options(gpu_fast_math PRIVATE --use_fast_math)
lockstep_add_gpu_tests(gpu_integer_limbs divider/exact.cpp)
target_compile_definitions(gpu_integer_limbs PRIVATE LOCKSTEP_DIVIDE_WITH_FP64=0 CCCL_DISABLE_INT128_SUPPORT)

# The recipes of the manual run, and so does its page on rows.
lockstep_add_gpu_tests(gpu_recipes recipes.cu ${CMAKE_CURRENT_BINARY_DIR}/manual/recipes.cu
                       ${CMAKE_CURRENT_BINARY_DIR}/manual/rows.cu)

if(TARGET cpu_nvrtc)
  lockstep_add_catch_tests(gpu_nvrtc nvrtc/results.cpp nvrtc/beside_ready_ops.cu)
  target_link_libraries(gpu_nvrtc PRIVATE lockstep::nvrtc)
  add_dependencies(gpu_suite gpu_nvrtc)
endif()
