# Several copies of lockstep in one process.

set(other ${CMAKE_CURRENT_BINARY_DIR}/other)
file(GLOB_RECURSE headers RELATIVE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/*)
list(REMOVE_ITEM headers lockstep/version.hpp)
foreach(header IN LISTS headers)
  configure_file(${PROJECT_SOURCE_DIR}/include/${header} ${other}/${header} COPYONLY)
endforeach()
file(READ ${PROJECT_SOURCE_DIR}/include/lockstep/version.hpp text)
math(EXPR number "990000 + ${PROJECT_VERSION_MINOR} * 100 + ${PROJECT_VERSION_PATCH}")
string(REGEX REPLACE "MAJOR [0-9]+" "MAJOR 99" text "${text}")
string(REGEX REPLACE "!= [0-9]+" "!= ${number}" text "${text}")
file(CONFIGURE OUTPUT ${other}/lockstep/version.hpp CONTENT "${text}" @ONLY)

function(add_copy name architecture)
  add_library(copy_${name} SHARED library.cu)
  lockstep_own_target(copy_${name})
  target_compile_definitions(copy_${name} PRIVATE ENTRY_POINT=architecture_of_${name})
  target_compile_options(copy_${name} PRIVATE -Xcompiler=-O0)
  set_target_properties(copy_${name} PROPERTIES CUDA_ARCHITECTURES ${architecture}-virtual)
endfunction()
add_copy(75 75)

if(LOCKSTEP_DEVICE_CODE)
  add_copy(80 80)
  add_copy(other_version 75)
  target_include_directories(copy_other_version PRIVATE ${other})

  set(forward copy_75 copy_80 copy_other_version)
  set(backward copy_other_version copy_80 copy_75)
  foreach(order IN ITEMS forward backward)
    add_executable(libraries_${order} main.cu)
    target_link_libraries(libraries_${order} PRIVATE ${${order}})
    lockstep_add_program_test(libraries.${order} libraries_${order})
  endforeach()

  add_library(plug_in MODULE plug_in.cu)
  lockstep_own_target(plug_in)
  target_compile_options(plug_in PRIVATE -Xcompiler=-fno-gnu-unique) # or CCCL's constants keep it loaded
  lockstep_add_lone_gpu_tests(gpu_unloading unloading.cu)
  target_compile_definitions(gpu_unloading PRIVATE PLUG_IN="$<TARGET_FILE:plug_in>")
  add_dependencies(gpu_unloading plug_in)
endif()

# The same calls, in files with different options. Unoptimised, the linker would pick one copy for all.
function(add_options name)
  add_library(options_${name} OBJECT options.cu)
  lockstep_own_target(options_${name})
  target_compile_definitions(options_${name} PRIVATE ENTRY_POINT=built_${name})
  target_compile_options(options_${name} PRIVATE -Xcompiler=-O0 ${ARGN})
endfunction()
if(OpenMP_CXX_FOUND)
  add_options(plain)
  add_options(per_thread --default-stream=per-thread)
  add_options(threaded -Xcompiler=${OpenMP_CXX_FLAGS})
  lockstep_add_catch_tests(options own_options.cpp)
  target_link_libraries(options PRIVATE options_plain options_per_thread options_threaded OpenMP::OpenMP_CXX)
endif()

add_test(NAME libraries.no_exports
         COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:copy_75> -P ${scripts}/no_exports.cmake)

file(CONFIGURE OUTPUT both.cpp CONTENT "#include <lockstep/unravel.hpp>\n#include \"other/lockstep/unravel.hpp\"\n")
lockstep_expect_error(libraries.two_versions_in_one_file "two different versions"
                      ${cxx_check} ${CMAKE_CURRENT_BINARY_DIR}/both.cpp)
