function(lockstep_add_benchmark source)
  get_filename_component(name ${source} NAME_WE)
  add_executable(bench_${name} ${source})
  lockstep_own_target(bench_${name})
  target_compile_options(bench_${name} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
  set_target_properties(bench_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()

foreach(name IN ITEMS divider strided batched corners reductions strided_reductions rows indexed)
  lockstep_add_benchmark(${name}.cu)
  lockstep_ptx_only_in_ci(bench_${name})
endforeach()

# No flat row may spill registers.
lockstep_add_benchmark(flat.cu)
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
