# Sets `result` to the targets that the transforms need: CCCL and the CUDA Toolkit's headers. It is
# empty on a machine without a toolkit, where only the divider can be used.
# A CCCL::CCCL that the consumer already has, or names through CCCL_DIR, wins over the toolkit's.
function(lockstep_find_dependencies result)
  set(${result} "" PARENT_SCOPE)
  find_package(CUDAToolkit QUIET)
  if(NOT CUDAToolkit_FOUND)
    message(STATUS "lockstep: no CUDA Toolkit found, so only the divider can be used")
    return()
  endif()
  if(NOT TARGET CCCL::CCCL)
    # Only beside this toolkit: another toolkit's CCCL may not suit its compiler.
    find_package(CCCL CONFIG QUIET NO_DEFAULT_PATH
                 HINTS ${CCCL_ROOT} "${CUDAToolkit_LIBRARY_DIR}/cmake" ${CUDAToolkit_TARGET_DIR})
  endif()
  if(TARGET CCCL::CCCL)
    set(${result} CCCL::CCCL CUDA::toolkit PARENT_SCOPE)
  else()
    # A toolkit that ships CCCL's headers without its CMake package.
    set(${result} CUDA::toolkit PARENT_SCOPE)
  endif()
endfunction()
