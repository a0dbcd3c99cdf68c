# Demands that the six kernels of a strided call hold no integer division.
execute_process(COMMAND ${NVCC} -std=c++17 -arch=sm_90 -ptx -o - -DWITH_STRIDED ${INCLUDES} ${SOURCE}
                OUTPUT_VARIABLE ptx COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "\\.entry" kernels "${ptx}")
list(LENGTH kernels count)
if(ptx MATCHES "[ \t](div|rem)\\.[su][^\n]*" OR NOT count EQUAL 6)
  message(FATAL_ERROR "${count} kernels; division: ${CMAKE_MATCH_0}")
endif()
