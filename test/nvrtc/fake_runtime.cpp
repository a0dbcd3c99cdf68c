// Stands in for part of the CUDA runtime: a GPU that loads code and counts launches, but runs
// nothing and has no memory pools.
#include "fake_runtime.hpp"

#include <cuda_runtime_api.h>

#include <cstring>
#include <elf.h>

using test::fake::gpu;

namespace {

int variables_in(const char* code) {
  const auto* const header = reinterpret_cast<const Elf64_Ehdr*>(code);
  const auto* const sections = reinterpret_cast<const Elf64_Shdr*>(code + header->e_shoff);
  int count = 0;
  for (const Elf64_Shdr* own = sections; own != sections + header->e_shnum; ++own) {
    const auto* const symbols = reinterpret_cast<const Elf64_Sym*>(code + own->sh_offset);
    for (size_t k = 0; own->sh_type == SHT_SYMTAB && k < own->sh_size / sizeof(Elf64_Sym); ++k) {
      count += ELF64_ST_TYPE(symbols[k].st_info) == STT_OBJECT ? 1 : 0;
    }
  }
  return count;
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cudaError_t cudaGetDevice(int* device) {
  *device = gpu.architecture / 10;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*device*/) {
  *value = attribute == cudaDevAttrComputeCapabilityMajor   ? gpu.architecture / 10
           : attribute == cudaDevAttrComputeCapabilityMinor ? gpu.architecture % 10
           : attribute == cudaDevAttrMultiProcessorCount    ? 4
                                                            : 64 << 10;
  return cudaSuccess;
}

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code, cudaJitOption*, void**,
                                unsigned, cudaLibraryOption*, void**, unsigned) {
  if (gpu.is_full || std::memcmp(code, "\177ELF", 4) != 0) {
    return gpu.is_full ? cudaErrorMemoryAllocation : cudaErrorInvalidKernelImage;
  }
  ++gpu.libraries;
  gpu.variables = variables_in(static_cast<const char*>(code));
  *library = reinterpret_cast<cudaLibrary_t>(&gpu);
  return cudaSuccess;
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  ++gpu.kernels;
  *kernel = reinterpret_cast<cudaKernel_t>(library);
  return std::strstr(name, "transform_kernel") != nullptr ? cudaSuccess : cudaErrorSymbolNotFound;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t*, const void* kernel, void**) {
  ++gpu.launches;
  return kernel == &gpu ? cudaSuccess : cudaErrorInvalidDeviceFunction;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes*, const void*) {
  return cudaSuccess;
}
cudaError_t cudaFuncSetAttribute(const void*, cudaFuncAttribute, int) {
  return cudaSuccess;
}
cudaError_t cudaOccupancyMaxPotentialClusterSize(int* blocks, const void*,
                                                 const cudaLaunchConfig_t*) {
  *blocks = 8;
  return cudaSuccess;
}
cudaError_t cudaMemPoolCreate(cudaMemPool_t*, const cudaMemPoolProps*) {
  return cudaErrorNotSupported;
}
const char* cudaGetErrorString(cudaError_t) {
  return "an error of the runtime";
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
