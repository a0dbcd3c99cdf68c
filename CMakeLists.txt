cmake_minimum_required(VERSION 3.25)

file(STRINGS include/lockstep/version.hpp version_lines REGEX "define LOCKSTEP_VERSION_[A-Z]+ ")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts . version)
project(lockstep VERSION ${version} LANGUAGES CXX
        DESCRIPTION "One function over N inputs and M outputs at the GPU's copy speed")

option(LOCKSTEP_BUILD_TESTS "Build the tests" OFF)
option(LOCKSTEP_BUILD_EXAMPLES "Build the examples" OFF)
option(LOCKSTEP_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(LOCKSTEP_INSTALL "Add install rules" ${PROJECT_IS_TOP_LEVEL})

# The divider needs nothing but a C++17 compiler.
add_library(lockstep_divider INTERFACE)
add_library(lockstep::divider ALIAS lockstep_divider)
target_include_directories(lockstep_divider INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(lockstep_divider INTERFACE cxx_std_17)

add_library(lockstep INTERFACE)
add_library(lockstep::lockstep ALIAS lockstep)
target_link_libraries(lockstep INTERFACE lockstep_divider)

# For <lockstep/nvrtc.hpp>.
add_library(lockstep_nvrtc INTERFACE)
add_library(lockstep::nvrtc ALIAS lockstep_nvrtc)
target_link_libraries(lockstep_nvrtc INTERFACE lockstep)

include(cmake/lockstep-dependencies.cmake)
lockstep_link_dependencies(lockstep lockstep_nvrtc)

if(LOCKSTEP_INSTALL)
  include(cmake/install.cmake)
endif()

if(LOCKSTEP_BUILD_TESTS OR LOCKSTEP_BUILD_EXAMPLES OR LOCKSTEP_BUILD_BENCHMARKS)
  include(cmake/development.cmake)
endif()
if(LOCKSTEP_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
if(LOCKSTEP_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(LOCKSTEP_BUILD_BENCHMARKS)
  add_subdirectory(test/benchmarks)
endif()
