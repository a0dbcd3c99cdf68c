function(lockstep_add_benchmark source)
  get_filename_component(name ${source} NAME_WE)
  if(NOT LOCKSTEP_DEVICE_CODE AND NOT ARGN AND source MATCHES "cu$")
    lockstep_add_front_end_check(bench_${name} ${source})
    return()
  endif()
  add_executable(bench_${name} ${source})
  lockstep_own_target(bench_${name} ${ARGN})
  target_compile_options(bench_${name} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
  set_target_properties(bench_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()

foreach(source IN ITEMS divider.cu strided.cu batched.cu corners.cu reductions.cu strided_reductions.cu
                        rows.cu indexed.cu segments.cu)
  lockstep_add_benchmark(${source})
endforeach()

# The ports are built side by side, but are checked sooner as one file.
file(GLOB ports CONFIGURE_DEPENDS ports/*.cu)
lockstep_add_benchmark(ports.cu)
if(NOT LOCKSTEP_DEVICE_CODE)
  lockstep_join(joined_ports.cu ${ports})
  set(ports ${CMAKE_CURRENT_BINARY_DIR}/joined_ports.cu)
endif()
target_sources(bench_ports PRIVATE ${ports})

# Our side of peers/race.py.
file(GLOB entry_points CONFIGURE_DEPENDS peers/*.cu)
if(LOCKSTEP_DEVICE_CODE)
  add_library(bench_peers MODULE ${entry_points})
  lockstep_own_target(bench_peers)
  target_compile_options(bench_peers PRIVATE --extended-lambda)
  set_target_properties(bench_peers PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
else()
  lockstep_join(joined_peers.cu ${entry_points})
  lockstep_add_front_end_check(bench_peers ${CMAKE_CURRENT_BINARY_DIR}/joined_peers.cu)
endif()

if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  lockstep_add_benchmark(nvrtc.cu)
  target_link_libraries(bench_nvrtc PRIVATE lockstep::nvrtc)
endif()

# No flat row may spill registers.
lockstep_add_benchmark(flat.cu WITH_DEVICE_CODE)
target_compile_options(bench_flat PRIVATE -Xptxas=--warn-on-spills)

find_path(LIBDIVIDE_DIRECTORY libdivide.h)
if(LIBDIVIDE_DIRECTORY)
  lockstep_add_benchmark(host.cpp)
  target_include_directories(bench_host SYSTEM PRIVATE ${LIBDIVIDE_DIRECTORY})
  # Where a short loop happens to lie can change its speed by more than the bars allow.
  target_compile_options(bench_host PRIVATE -march=native -falign-loops=64)
else()
  message(STATUS "bench_host is left out: it needs libdivide.h")
endif()
