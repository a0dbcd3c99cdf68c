// A producer that shows up any consumer that does not wait for it.
#pragma once

namespace test {

/// Lets the next kernel start at once, and writes long after.
template <class T>
__global__ void write_late(T* data, int count, T value) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
  for (const long long start = clock64(); clock64() - start < 400'000;) {
  }
  for (int i = static_cast<int>(threadIdx.x); i < count; i += static_cast<int>(blockDim.x)) {
    data[i] = value;
  }
}

} // namespace test
