# Gives the transforms' target CCCL and the CUDA Toolkit's headers, and the target for ops as text
# its libraries. Without a toolkit they get nothing, and only the divider can be used.
# A CCCL::CCCL that the consumer already has, or names through CCCL_DIR, wins over the toolkit's.
function(lockstep_link_dependencies transforms nvrtc)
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
  # Some toolkits ship CCCL's headers without its CMake package.
  if(TARGET CCCL::CCCL)
    target_link_libraries(${transforms} INTERFACE $<BUILD_INTERFACE:CCCL::CCCL>)
  endif()
  target_link_libraries(${transforms} INTERFACE $<BUILD_INTERFACE:CUDA::toolkit>)

  # NVRTC reads the headers that the program was built with.
  set(own "$<TARGET_PROPERTY:lockstep::divider,INTERFACE_INCLUDE_DIRECTORIES>/lockstep")
  set(others "$<JOIN:$<TARGET_PROPERTY:lockstep::lockstep,INTERFACE_INCLUDE_DIRECTORIES>,:>")
  target_compile_definitions(${nvrtc} INTERFACE "$<BUILD_INTERFACE:LOCKSTEP_NVRTC_INCLUDES=\"${own}:${others}\">")
  target_link_libraries(${nvrtc} INTERFACE $<BUILD_INTERFACE:CUDA::nvrtc> $<BUILD_INTERFACE:CUDA::cudart_static>)
endfunction()
