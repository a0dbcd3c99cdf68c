# Demands that LIBRARY exports nothing that leads to a kernel.
execute_process(COMMAND ${NM} --dynamic --defined-only ${LIBRARY} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n]*lockstep[^\n]*sm_[^\n]*" leaks "${symbols}")
if(leaks OR NOT symbols MATCHES "architecture_of")
  message(FATAL_ERROR "Unexpected exports:\n${leaks}")
endif()
