foreach(name IN ITEMS tour timestamps histogram gated_activation image_to_planes adamw conjugate_gradient fp8_cast
                     rms_norm_to_fp8 block_fp8 cross_entropy heat_equation paged_cache nullable_columns quantise_to_4_bits
                     edge_softmax)
  add_executable(${name} ${name}.cu)
  lockstep_own_target(${name})
  if(LOCKSTEP_BUILD_TESTS)
    lockstep_add_program_test(example.${name} ${name})
    add_dependencies(gpu_suite ${name})
  endif()
endforeach()

if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  add_executable(column_expression column_expression.cpp)
  lockstep_own_target(column_expression)
  target_link_libraries(column_expression PRIVATE lockstep::nvrtc)
  if(LOCKSTEP_BUILD_TESTS)
    add_test(NAME example.column_expression COMMAND column_expression "price * quantity * (1 - discount) // net")
    set_tests_properties(example.column_expression PROPERTIES SKIP_RETURN_CODE 4 PASS_REGULAR_EXPRESSION "First row: 22.5\n")
    add_dependencies(gpu_suite column_expression)
  endif()
endif()

# Without a GPU, its op runs on several threads.
find_package(OpenMP COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  target_compile_options(histogram PRIVATE -Xcompiler=${OpenMP_CXX_FLAGS})
  target_link_libraries(histogram PRIVATE OpenMP::OpenMP_CXX)
endif()

# It must survive a row of zeros under the flag that inference engines use.
target_compile_options(rms_norm_to_fp8 PRIVATE --use_fast_math)

add_custom_target(run COMMAND tour COMMAND timestamps USES_TERMINAL)
