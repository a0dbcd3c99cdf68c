// The producer for linked_late.cu, compiled for sm_90.
#include "../support/write_late.cuh"

void queue_late_write(int* data, int count, int value, cudaStream_t stream) {
  test::write_late<<<1, 256, 0, stream>>>(data, count, value);
}
