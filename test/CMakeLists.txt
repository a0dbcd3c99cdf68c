include(${PROJECT_SOURCE_DIR}/cmake/catch2.cmake)
find_package(Threads REQUIRED)
find_package(OpenMP COMPONENTS CXX)
set(scripts ${CMAKE_CURRENT_SOURCE_DIR}/scripts)

# Sources that are built twice: by the C++ compiler for the CPU, and by the CUDA compiler for the GPU.
set(for_both
    flat/layouts.cpp flat/odd_sizes.cpp flat/operands.cpp flat/awkward_types.cpp flat/refusals.cpp flat/tuples.cpp
    strided/layouts.cpp strided/cases.cpp batched/members.cpp batched/refusals.cpp divider/exact.cpp)

function(lockstep_add_catch_tests name)
  add_executable(${name} ${ARGN})
  lockstep_own_target(${name})
  target_link_libraries(${name} PRIVATE Catch2::Catch2WithMain Threads::Threads)
  catch_discover_tests(${name} TEST_PREFIX ${name}. PROPERTIES SKIP_RETURN_CODE 4)
endfunction()

function(lockstep_add_cpu_tests name)
  lockstep_add_catch_tests(${name} ${ARGN})
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(${name} PRIVATE ${sanitizers})
  target_link_options(${name} PRIVATE ${sanitizers})
endfunction()

function(lockstep_add_gpu_tests name)
  set(sources "")
  foreach(source IN LISTS ARGN)
    if(source MATCHES "\\.cpp$")
      file(CONFIGURE OUTPUT as_cuda/${source}.cu CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/${source}\"\n")
      set(source ${CMAKE_CURRENT_BINARY_DIR}/as_cuda/${source}.cu)
    endif()
    list(APPEND sources ${source})
  endforeach()
  lockstep_add_catch_tests(${name} ${sources})
  target_compile_options(${name} PRIVATE --extended-lambda)
endfunction()

function(lockstep_add_gpu_test name target)
  add_test(NAME ${name} COMMAND ${target})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 4)
endfunction()

function(lockstep_expect_error name message)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} "-DCOMMAND=${ARGN}" "-DMESSAGE=${message}" -P ${scripts}/expect_error.cmake)
endfunction()

lockstep_add_cpu_tests(cpu ${for_both} strided/planner.cpp)
lockstep_add_cpu_tests(cpu_limbs_cxx20 divider/exact.cpp)
target_compile_definitions(cpu_limbs_cxx20 PRIVATE LOCKSTEP_DISABLE_INT128)
set_target_properties(cpu_limbs_cxx20 PROPERTIES CXX_STANDARD 20)
if(OpenMP_CXX_FOUND)
  lockstep_add_catch_tests(cpu_openmp threaded_host.cpp)
  target_link_libraries(cpu_openmp PRIVATE OpenMP::OpenMP_CXX)
endif()

lockstep_add_gpu_tests(gpu ${for_both} flat/streams.cu divider/exhaustive.cu facade.cu huge.cu)
# On its own: it measures the whole device's memory.
lockstep_add_gpu_tests(gpu_soak soak.cu)
file(CONFIGURE OUTPUT soak_alone.cmake CONTENT [[set_tests_properties(${gpu_soak_TESTS} PROPERTIES RUN_SERIAL ON)]] @ONLY)
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/soak_alone.cmake)

lockstep_add_gpu_tests(gpu_debug flat/odd_sizes.cpp)
target_compile_options(gpu_debug PRIVATE -G)
lockstep_add_gpu_tests(gpu_relocatable flat/odd_sizes.cpp from_device.cu)
set_target_properties(gpu_relocatable PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
lockstep_add_gpu_tests(gpu_ptx_80 flat/streams.cu)
set_target_properties(gpu_ptx_80 PROPERTIES CUDA_ARCHITECTURES 80-virtual)
lockstep_add_gpu_tests(gpu_fast_math divider/exact.cpp)
target_compile_options(gpu_fast_math PRIVATE --use_fast_math)
lockstep_add_gpu_tests(gpu_integer_limbs divider/exact.cpp)
target_compile_definitions(gpu_integer_limbs PRIVATE LOCKSTEP_DIVIDE_WITH_FP64=0 CCCL_DISABLE_INT128_SUPPORT)

# Programs that pass by exiting with 0.
foreach(source IN ITEMS flat/no_gpu.cu divider/broken_promise.cpp divider/nvrtc.cpp)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  lockstep_own_target(${name})
endforeach()
set(includes "-I$<JOIN:$<TARGET_PROPERTY:no_gpu,INCLUDE_DIRECTORIES>,;-I>")
target_link_libraries(nvrtc PRIVATE CUDA::nvrtc)
add_test(NAME divider.nvrtc COMMAND nvrtc --std=c++17 --gpu-architecture=compute_90 "${includes}" COMMAND_EXPAND_LISTS)
add_test(NAME divider.broken_promise COMMAND broken_promise)
add_test(NAME flat.no_gpu COMMAND no_gpu)
set_tests_properties(flat.no_gpu PROPERTIES ENVIRONMENT CUDA_VISIBLE_DEVICES=-1)

# Mistakes. Those in an op or an operand are tried with both compilers.
set(cxx_check ${CMAKE_CXX_COMPILER} -std=c++17 -fsyntax-only "${includes}")
set(cuda_check ${CMAKE_CUDA_COMPILER} -std=c++17 -arch=sm_90 -x cu -ptx -o /dev/null "${includes}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS misuse.cpp)
file(STRINGS misuse.cpp mistakes REGEX "if MISUSE ==")
foreach(line IN LISTS mistakes)
  string(REGEX MATCH "== ([0-9]+) +// (.*)" matched "${line}")
  set(arguments -DMISUSE=${CMAKE_MATCH_1} ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp)
  lockstep_expect_error(misuse.cxx.${CMAKE_MATCH_1} "${CMAKE_MATCH_2}" ${cxx_check} ${arguments})
  if(CMAKE_MATCH_1 LESS_EQUAL 6)
    lockstep_expect_error(misuse.cuda.${CMAKE_MATCH_1} "${CMAKE_MATCH_2}" ${cuda_check} ${arguments})
  endif()
endforeach()

add_test(NAME strided.no_hardware_divide
         COMMAND ${CMAKE_COMMAND} -DNVCC=${CMAKE_CUDA_COMPILER} "-DINCLUDES=${includes}"
                 -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/benchmarks/compile/one_call.cu -P ${scripts}/no_divide.cmake)

function(lockstep_add_consumer name route)
  add_test(NAME install.${name} COMMAND ${CMAKE_COMMAND} -DROUTE=${route} -DSOURCE=${PROJECT_SOURCE_DIR}
                                        -DNVCC=${CMAKE_CUDA_COMPILER} "-DOPTIONS=${ARGN}" -P ${scripts}/consume.cmake)
endfunction()
foreach(route IN ITEMS moved subdirectory fetch archive vendored)
  lockstep_add_consumer(${route} ${route})
endforeach()
lockstep_add_consumer(divider_only moved -DDIVIDER_ONLY=ON)
lockstep_add_consumer(divider_without_toolkit subdirectory -DDIVIDER_ONLY=ON -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON)

add_subdirectory(libraries)
include(scripts/compiled_text.cmake)
