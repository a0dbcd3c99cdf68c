// Compiles the divider's header at run time. Arguments: NVRTC's options.
#include <nvrtc.h>

#include <cstdio>
#include <string>

int main(int argc, char** argv) {
  const char* source = R"(
    #include <lockstep/fast_divide_by_constant.hpp>
    static_assert(-7 / lockstep::fast_divide_by_constant<int>{2} == -3, "");
    extern "C" __global__ void divide(unsigned long long* data) {
      data[0] /= lockstep::fast_divide_by_constant<unsigned long long>{data[1]};
      data[2] %= lockstep::fast_divide_by_constant<unsigned long long, 52>{data[3]};
    }
    extern "C" __global__ void divide_signed(short* a, int* b, long long* c) {
      a[0] /= lockstep::fast_divide_by_constant<short>{a[1]};
      b[0] /= lockstep::fast_divide_by_constant<int>{b[1]};
      c[0] /= lockstep::fast_divide_by_constant<long long>{c[1]};
    })";
  nvrtcProgram program = nullptr;
  if (nvrtcCreateProgram(&program, source, "divide.cu", 0, nullptr, nullptr) != NVRTC_SUCCESS) {
    return 1;
  }
  const nvrtcResult result = nvrtcCompileProgram(program, argc - 1, argv + 1);
  std::size_t size = 0;
  nvrtcGetProgramLogSize(program, &size);
  std::string log(size, '\0');
  nvrtcGetProgramLog(program, log.data());
  std::puts(log.c_str());
  nvrtcDestroyProgram(&program);
  return result == NVRTC_SUCCESS && size <= 1 ? 0 : 1;
}
