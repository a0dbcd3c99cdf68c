# Builds each header on its own, and the code in the manual.

# Every header, alone in a file. Linked beside one file that has them all, each is there twice.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/*)
# What only NVRTC reads is left to its tests.
list(FILTER headers EXCLUDE REGEX "nvrtc/.*cuh")
if(NOT TARGET cpu_nvrtc)
  list(FILTER headers EXCLUDE REGEX nvrtc)
endif()
set(everything "")
foreach(header IN LISTS headers)
  string(MAKE_C_IDENTIFIER ${header} name)
  string(REGEX REPLACE "_cuh$" ".cu" name ${name})
  string(REGEX REPLACE "_hpp$" ".cpp" name ${name})
  file(CONFIGURE OUTPUT headers/${name} CONTENT "#include <${header}>\n")
  list(APPEND header_sources ${CMAKE_CURRENT_BINARY_DIR}/headers/${name})
  string(APPEND everything "#include <${header}>\n")
endforeach()
file(CONFIGURE OUTPUT headers/everything.cu CONTENT "${everything}int main() {}\n")
add_executable(each_header ${header_sources} ${CMAKE_CURRENT_BINARY_DIR}/headers/everything.cu)
lockstep_own_target(each_header)
target_precompile_headers(each_header PRIVATE $<$<COMPILE_LANGUAGE:CXX>:<cuda/std/utility$<ANGLE-R>>) # basics.hpp has it

# The ```cpp blocks of each page, joined into one file.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
add_library(manual OBJECT)
foreach(page IN LISTS pages)
  file(READ ${page} text)
  set(code "")
  while(text MATCHES "```cpp\n(.*)")
    set(text "${CMAKE_MATCH_1}")
    string(FIND "${text}" "```" end)
    string(SUBSTRING "${text}" 0 ${end} block)
    string(APPEND code "${block}")
  endwhile()
  if(code)
    get_filename_component(name ${page} NAME_WE)
    file(CONFIGURE OUTPUT manual/${name}.cu CONTENT "${code}" @ONLY)
    if(NOT name MATCHES "^(recipes|rows)$" AND (TARGET cpu_nvrtc OR NOT name STREQUAL nvrtc))
      target_sources(manual PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/manual/${name}.cu)
    endif()
  endif()
endforeach()
lockstep_own_target(manual)
target_compile_options(manual PRIVATE --extended-lambda)

# The recipes also run, and so does the page on rows.
lockstep_add_gpu_tests(gpu_recipes recipes.cu ${CMAKE_CURRENT_BINARY_DIR}/manual/recipes.cu
                       ${CMAKE_CURRENT_BINARY_DIR}/manual/rows.cu)
