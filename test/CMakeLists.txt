include(${PROJECT_SOURCE_DIR}/cmake/catch2.cmake)
find_package(Threads REQUIRED)
find_package(OpenMP COMPONENTS CXX)
set(scripts ${CMAKE_CURRENT_SOURCE_DIR}/scripts)

# Sources that are built twice: by the C++ compiler for the CPU, and by the CUDA compiler for the GPU.
set(for_both
    flat/layouts.cpp flat/odd_sizes.cpp flat/operands.cpp flat/awkward_types.cpp flat/refusals.cpp flat/tuples.cpp
    flat/zips.cpp strided/layouts.cpp strided/cases.cpp strided/mdspans.cpp strided/walks.cpp strided/bundles.cpp
    strided/padding.cpp batched/members.cpp batched/refusals.cpp
    reduce/flat.cpp reduce/numbers.cpp reduce/extremes.cpp reduce/strided.cpp reduce/batched.cpp reduce/totals.cpp
    rows/layouts.cpp rows/numbers.cpp rows/cases.cpp rows/totals.cpp rows/walks.cpp rows/across.cpp
    indexed/layouts.cpp indexed/cases.cpp indexed/index_views.cpp segments/layouts.cpp segments/cases.cpp
    divider/exact.cpp new_kind.cpp)

function(lockstep_add_catch_tests name)
  add_executable(${name} ${ARGN})
  lockstep_own_target(${name})
  target_link_libraries(${name} PRIVATE Catch2::Catch2WithMain Threads::Threads)
  # Not by exit code: before Catch2 3.7.1, four failed assertions give the same one as a skip.
  catch_discover_tests(${name} TEST_PREFIX ${name}. PROPERTIES SKIP_REGULAR_EXPRESSION "1 skipped")
endfunction()

function(lockstep_add_cpu_tests name)
  lockstep_add_catch_tests(${name} ${ARGN})
  set(sanitizers -fsanitize=address,undefined -fsanitize-undefined-trap-on-error)
  target_compile_options(${name} PRIVATE ${sanitizers} -fno-pie)
  target_link_options(${name} PRIVATE ${sanitizers} -no-pie)
  # The same checks as traps and calls, and fewer garbage collections, save over a third of the compile time.
  # Frames are not checked after they return unless ASAN_OPTIONS asks, so that code is left out.
  set(sooner --param=asan-instrumentation-with-call-threshold=0 --param=asan-use-after-return=0
             --param=ggc-min-heapsize=1000000)
  target_compile_options(${name} PRIVATE "$<$<CXX_COMPILER_ID:GNU>:${sooner}>")
endfunction()

function(lockstep_expect_error name message)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} "-DCOMMAND=${ARGN}" "-DMESSAGE=${message}" -P ${scripts}/expect_error.cmake)
endfunction()

set(for_cpu ${for_both} schedule.cpp strided/planner.cpp strided/views.cpp strided/dlpack.cpp reduce/refusals.cpp
    reduce/stages.cpp rows/refusals.cpp indexed/refusals.cpp segments/refusals.cpp inspect/dry_runs.cpp faults.cpp)
# Each part is the sources whose paths match it. The longest come first.
set(parts "^(indexed|rows|faults)" "^(reduce|batched)" "^(strided|schedule|inspect|new_kind)" "^(flat|divider)"
    "^(segments)")
function(lockstep_join_parts result suffix)
  foreach(part IN LISTS parts)
    set(own ${ARGN})
    list(FILTER own INCLUDE REGEX ${part})
    list(FILTER ARGN EXCLUDE REGEX ${part})
    string(REGEX MATCH "[a-z]+" name ${part})
    lockstep_join(joined/${name}${suffix} ${own})
    list(APPEND files ${CMAKE_CURRENT_BINARY_DIR}/joined/${name}${suffix})
  endforeach()
  set(${result} ${files} ${ARGN} PARENT_SCOPE)
endfunction()

lockstep_join_parts(sources .cpp ${for_cpu})
lockstep_add_cpu_tests(cpu ${sources})
lockstep_add_cpu_tests(cpu_limbs_cxx20 divider/exact.cpp)
target_compile_definitions(cpu_limbs_cxx20 PRIVATE LOCKSTEP_DISABLE_INT128)
set_target_properties(cpu_limbs_cxx20 PROPERTIES CXX_STANDARD 20)
lockstep_add_catch_tests(cpu_nvtx inspect/ranges.cpp)
if(OpenMP_CXX_FOUND)
  lockstep_add_catch_tests(cpu_openmp threaded_host.cpp)
  target_link_libraries(cpu_openmp PRIVATE OpenMP::OpenMP_CXX)
endif()

if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  lockstep_add_catch_tests(cpu_nvrtc nvrtc/compiling.cpp nvrtc/fake_runtime.cpp)
  target_link_libraries(cpu_nvrtc PRIVATE lockstep::nvrtc)
  target_link_options(cpu_nvrtc PRIVATE -Wl,--allow-multiple-definition) # the fake runtime's come first
else()
  message(STATUS "The tests of ops as text are left out: they need CUDA 12.8")
endif()

# Programs that pass by exiting with 0.
foreach(source IN ITEMS flat/no_gpu.cu divider/broken_promise.cpp divider/nvrtc.cpp gates/plans.cpp)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  lockstep_own_target(${name})
endforeach()
set(includes "-I$<JOIN:$<TARGET_PROPERTY:no_gpu,INCLUDE_DIRECTORIES>,;-I>")
target_link_libraries(nvrtc PRIVATE CUDA::nvrtc)
add_test(NAME divider.nvrtc COMMAND nvrtc --std=c++17 --gpu-architecture=compute_90 "${includes}" COMMAND_EXPAND_LISTS)
add_test(NAME divider.broken_promise COMMAND broken_promise)
add_test(NAME plans.keep_their_contracts COMMAND plans)
add_test(NAME flat.no_gpu COMMAND no_gpu)
set_tests_properties(flat.no_gpu PROPERTIES ENVIRONMENT CUDA_VISIBLE_DEVICES=-1)

# Mistakes. Those up to number `last` in the source are tried.
function(lockstep_expect_errors name source last)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(STRINGS ${source} mistakes REGEX "if MISUSE ==")
  foreach(line IN LISTS mistakes)
    string(REGEX MATCH "== ([0-9]+) +// (.*)" matched "${line}")
    if(CMAKE_MATCH_1 LESS_EQUAL last)
      lockstep_expect_error(misuse.${name}.${CMAKE_MATCH_1} "${CMAKE_MATCH_2}" ${ARGN} -DMISUSE=${CMAKE_MATCH_1}
                            ${CMAKE_CURRENT_SOURCE_DIR}/${source})
      set_tests_properties(misuse.${name}.${CMAKE_MATCH_1} PROPERTIES FIXTURES_REQUIRED parsed_${name})
    endif()
  endforeach()
endfunction()
set(cxx_check ${CMAKE_CXX_COMPILER} -std=c++17 -fsyntax-only "${includes}")
set(cuda_check ${CMAKE_CUDA_COMPILER} -std=c++17 -arch=sm_90 --extended-lambda -x cu -cuda -o /dev/null "${includes}")
file(STRINGS misuse.cpp parsed REGEX "^#include <")
list(JOIN parsed "\n" parsed)
file(CONFIGURE OUTPUT parsed.hpp CONTENT "${parsed}\n")
add_test(NAME misuse.cxx.precompile COMMAND ${CMAKE_CXX_COMPILER} -std=c++17 "${includes}" -x c++-header parsed.hpp
         COMMAND_EXPAND_LISTS)
set_tests_properties(misuse.cxx.precompile PROPERTIES FIXTURES_SETUP parsed_cxx)
if(TARGET cpu_nvrtc)
  set(last_mistake 199)
else()
  set(last_mistake 189)
endif()
lockstep_expect_errors(cxx misuse.cpp ${last_mistake} ${cxx_check} -include parsed.hpp)
lockstep_expect_errors(cuda misuse.cpp 6 ${cuda_check})
lockstep_expect_errors(nvcc misuse.cu 99 ${cuda_check})
add_test(NAME misuse.nvcc.none COMMAND "${cuda_check}" ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cu COMMAND_EXPAND_LISTS)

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
if(TARGET cpu_nvrtc)
  foreach(route IN ITEMS moved subdirectory vendored)
    lockstep_add_consumer(text_${route} ${route} -DTEXT=ON)
  endforeach()
endif()
lockstep_add_consumer(divider_only moved -DDIVIDER_ONLY=ON)
lockstep_add_consumer(divider_without_toolkit subdirectory -DDIVIDER_ONLY=ON -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON)

set(layers ${CMAKE_COMMAND} -DPAGE=${PROJECT_SOURCE_DIR}/docs/architecture.md)
add_test(NAME layers COMMAND ${layers} -DHEADERS=${PROJECT_SOURCE_DIR}/include/lockstep -P ${scripts}/layers.cmake)
string(REPEAT "\n" 2800 long)
file(CONFIGURE OUTPUT tangled/detail/core/a.hpp CONTENT "${long}#include \"../flat/b.hpp\"\n")
file(CONFIGURE OUTPUT tangled/detail/misc/c.hpp CONTENT "")
add_test(NAME layers.tangled COMMAND ${layers} -DHEADERS=${CMAKE_CURRENT_BINARY_DIR}/tangled -P ${scripts}/layers.cmake)
set_tests_properties(layers.tangled PROPERTIES PASS_REGULAR_EXPRESSION "points up.*more than 2800.*in no layer")

include(scripts/compiled_text.cmake)
include(scripts/gpu_tests.cmake)
add_subdirectory(libraries)
include(scripts/surroundings.cmake)
