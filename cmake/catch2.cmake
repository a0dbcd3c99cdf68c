# Finds Catch2 v3: installed, else from conda-forge into the build folder, else from its repository.

set(catch2_prefix ${PROJECT_BINARY_DIR}/catch2)
find_package(Catch2 3.4 QUIET HINTS ${catch2_prefix})

if(NOT Catch2_FOUND)
  find_program(LOCKSTEP_CONDA NAMES micromamba mamba conda)
  if(LOCKSTEP_CONDA)
    message(STATUS "Installing Catch2 from conda-forge into ${catch2_prefix}")
    # Later builds crash at start, or need a newer libstdc++ than g++ 12 has.
    execute_process(COMMAND ${LOCKSTEP_CONDA} create --yes --quiet --prefix ${catch2_prefix}
                            --override-channels --channel conda-forge --no-deps catch2=3.6.0)
    find_package(Catch2 3.4 QUIET HINTS ${catch2_prefix})
  endif()
endif()

if(NOT Catch2_FOUND)
  include(FetchContent)
  FetchContent_Declare(Catch2 GIT_REPOSITORY https://github.com/catchorg/Catch2.git GIT_TAG v3.6.0 GIT_SHALLOW ON SYSTEM)
  FetchContent_MakeAvailable(Catch2)
  set(Catch2_DIR ${catch2_SOURCE_DIR}/extras)
endif()

include(${Catch2_DIR}/Catch.cmake)
