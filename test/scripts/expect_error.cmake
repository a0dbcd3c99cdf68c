# Runs COMMAND, a compiler, and demands exactly one error, which contains MESSAGE.
execute_process(COMMAND ${COMMAND} RESULT_VARIABLE failed OUTPUT_VARIABLE log ERROR_VARIABLE log)
string(REPLACE ";" "," log "${log}")
string(REGEX MATCHALL "error: [^\n]*" errors "${log}")
list(LENGTH errors count)
string(FIND "${errors}" "${MESSAGE}" position)
if(NOT failed OR NOT count EQUAL 1 OR position EQUAL -1)
  message(FATAL_ERROR "Expected one error, \"${MESSAGE}\", but got:\n${log}")
endif()
