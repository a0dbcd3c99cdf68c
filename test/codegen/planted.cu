// One kernel for each fault that check_code.py must find. Never run.

__device__ __forceinline__ void wait() {
  asm volatile("griddepcontrol.wait;" : : : "memory");
}

extern "C" __global__ void stores_as_local(const float* values) {
  wait();
  asm volatile("{\n .reg .u64 %%at;\n cvta.to.local.u64 %%at, %0;\n st.local.u32 [%%at], 0;\n }"
               :
               : "l"(values)
               : "memory");
}

extern "C" __global__ void loads_early(const volatile float* from, float* to) {
  const float value = *from;
  wait();
  *to = value;
}

extern "C" __global__ void calls_the_driver(void** memory) {
  wait();
  *memory = malloc(1);
}

extern "C" __global__ void waits_on_one_path(float* values, bool waits) {
  if (waits) {
    wait();
  }
  *values += 1;
}

extern "C" __global__ void swaps_bytes(unsigned* word) {
  wait();
  unsigned value = *word;
  asm volatile("prmt.b32 %0, %0, 0, 291;" : "+r"(value));
  *word = value;
}
