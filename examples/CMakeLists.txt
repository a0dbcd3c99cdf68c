foreach(name IN ITEMS tour timestamps histogram gated_activation image_to_planes adamw conjugate_gradient fp8_cast
                     rms_norm_to_fp8 cross_entropy paged_cache nullable_columns quantise_to_4_bits)
  add_executable(${name} ${name}.cu)
  lockstep_own_target(${name})
  if(LOCKSTEP_BUILD_TESTS)
    add_test(NAME example.${name} COMMAND ${name})
    add_dependencies(gpu_suite ${name})
  endif()
endforeach()

# It must survive a row of zeros under the flag that inference engines use.
target_compile_options(rms_norm_to_fp8 PRIVATE --use_fast_math)

add_custom_target(run COMMAND tour COMMAND timestamps USES_TERMINAL)
