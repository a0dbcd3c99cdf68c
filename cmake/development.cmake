# Compiler settings for the project's own tests, examples and benchmarks. Consumers never see these.

option(LOCKSTEP_WARNINGS_AS_ERRORS "Fail the build on any warning" OFF)

find_package(CUDAToolkit REQUIRED)
if(NOT DEFINED CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()

execute_process(COMMAND nvidia-smi -L RESULT_VARIABLE no_gpu OUTPUT_QUIET ERROR_QUIET)
set(default ON)
if(no_gpu AND LOCKSTEP_BUILD_TESTS)
  set(default OFF)
endif()
option(LOCKSTEP_DEVICE_CODE "Compile device code, and not only check it with the front end" ${default})

# `native` is an error on a machine without a GPU.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  if(no_gpu)
    set(CMAKE_CUDA_ARCHITECTURES 90)
  else()
    set(CMAKE_CUDA_ARCHITECTURES native)
  endif()
endif()
enable_language(CUDA)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)

set(warnings -Wall -Wextra -Wconversion -Wshadow)
list(JOIN warnings , host_warnings)

# With WITH_DEVICE_CODE, it has that in any build.
function(lockstep_own_target target)
  target_link_libraries(${target} PRIVATE lockstep::lockstep)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${warnings}>"
                                           $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${host_warnings}>)
  if(NOT LOCKSTEP_DEVICE_CODE AND NOT WITH_DEVICE_CODE IN_LIST ARGN)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-fdevice-syntax-only>)
  endif()
  if(LOCKSTEP_BUILD_TESTS)
    target_compile_definitions(${target} PRIVATE LOCKSTEP_CHECK_CONTRACTS)
  endif()
  set(timed ${PROJECT_SOURCE_DIR}/test/scripts/timed.sh ${PROJECT_BINARY_DIR}/times.log ${target})
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR "${LOCKSTEP_WARNINGS_AS_ERRORS}"
                                             CXX_COMPILER_LAUNCHER "${timed}" CUDA_COMPILER_LAUNCHER "${timed}")
endfunction()

# A program that passes by exiting with 0, and skips with 4. Without device code it sees no GPU.
function(lockstep_add_program_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 4)
  if(NOT LOCKSTEP_DEVICE_CODE)
    set_tests_properties(${name} PROPERTIES ENVIRONMENT CUDA_VISIBLE_DEVICES=-1)
  endif()
endfunction()

# Has nvcc's front end read the sources as device code, and no more.
function(lockstep_add_front_end_check name)
  add_library(${name} OBJECT ${ARGN})
  lockstep_own_target(${name} WITH_DEVICE_CODE)
  target_link_libraries(${name} PRIVATE $<TARGET_NAME_IF_EXISTS:Catch2::Catch2>)
  target_compile_options(${name} PRIVATE --extended-lambda -fdevice-syntax-only)
  set_target_properties(${name} PROPERTIES CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES 90-virtual)
endfunction()

# Writes `file`, which includes the sources. Those that have many templates in common compile sooner as one.
function(lockstep_join file)
  list(TRANSFORM ARGN REPLACE "^[^/].*" "${CMAKE_CURRENT_SOURCE_DIR}/\\0")
  list(TRANSFORM ARGN REPLACE ".+" "#include \"\\0\"\n")
  list(JOIN ARGN "" includes)
  file(CONFIGURE OUTPUT ${file} CONTENT "${includes}")
endfunction()
