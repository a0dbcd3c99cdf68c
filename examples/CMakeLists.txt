foreach(name IN ITEMS tour timestamps histogram gated_activation image_to_planes adamw)
  add_executable(${name} ${name}.cu)
  lockstep_own_target(${name})
  if(LOCKSTEP_BUILD_TESTS)
    add_test(NAME example.${name} COMMAND ${name})
  endif()
endforeach()

add_custom_target(run COMMAND tour COMMAND timestamps USES_TERMINAL)
