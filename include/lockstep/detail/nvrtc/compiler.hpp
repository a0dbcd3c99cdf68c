// Has NVRTC compile some kernels around an op's text.
#ifndef LOCKSTEP_DETAIL_NVRTC_COMPILER_HPP
#define LOCKSTEP_DETAIL_NVRTC_COMPILER_HPP

#include "source.hpp"
#include "spelling.hpp"

#include <filesystem>
#include <nvrtc.h>
#include <sstream>

/// The folders of the CUDA Toolkit's headers and of CCCL's, with colons between them.
#ifndef LOCKSTEP_NVRTC_INCLUDES
#  define LOCKSTEP_NVRTC_INCLUDES "/usr/local/cuda/include/cccl:/usr/local/cuda/include"
#endif

LOCKSTEP_BEGIN
namespace detail {

struct compilation {
  status result;
  std::string log;
  std::string cubin;
  std::vector<std::string> symbols; // of the kernels
};

/// The text is a file of its own, so it keeps its line numbers, and its macros come too late for
/// the library.
inline std::string main_file(const std::vector<spelled_kernel>& kernels) {
  std::set<std::string> checks;
  std::string names;
  for (const spelled_kernel& kernel : kernels) {
    checks.insert(kernel.checks.begin(), kernel.checks.end());
    names += kernel.name;
  }
  std::string file = "#include <detail/nvrtc/kernels.cuh>\n";
  for (const auto& [prefix, header] : {std::pair{"__half", "cuda_fp16.h"},
                                       {"__nv_bfloat16", "cuda_bf16.h"},
                                       {"__nv_fp8", "cuda_fp8.h"}}) {
    if (names.find(prefix) != std::string::npos) {
      file += std::string("#include <") + header + ">\n";
    }
  }
  file += "#include \"text\"\n#include <detail/nvrtc/op.cuh>\n";
  for (const std::string& check : checks) {
    file += check;
  }
  return file;
}

/// The log's first error, which an empty line ends, without the folders of its file.
inline std::string first_error(const std::string& log) {
  const size_t at = smaller(log.find("error:"), log.find("error #"));
  const size_t start = at == std::string::npos ? 0 : log.find_last_of("/\n", at) + 1;
  std::string error = log.substr(start, log.find("\n\n", start) - start);
  // The main file has little else than the names of types.
  return error.rfind("call(", 0) == 0
             ? "the text must define each of the call's types, and none may be a lambda: " + error
             : error;
}

inline namespace LOCKSTEP_PER_BUILD {

/// The caller's options come first, so that its folders win.
inline std::vector<std::string> options_for(const op_source& source, int architecture) {
  std::vector<std::string> options = source.options;
  const std::string own = std::filesystem::path(__FILE__).replace_filename("../..");
  options.insert(options.end(), {"-arch=sm_" + std::to_string(architecture), "-default-device",
                                 "-device-int128", "-I" + own, "-I" + own + "/.."});
  std::istringstream folders(LOCKSTEP_NVRTC_INCLUDES);
  for (std::string folder; std::getline(folders, folder, ':');) {
    options.push_back("-I" + folder);
  }
  return options;
}

inline compilation compile(const op_source& source, const std::vector<spelled_kernel>& kernels,
                           int architecture) {
  compilation made;
  if (source.text.find('\0') != std::string::npos) {
    made.log = "the text holds a null character";
    made.result = detail::failure(cudaErrorInvalidSource, made.log.c_str());
    return made;
  }
  const std::vector<std::string> options = options_for(source, architecture);
  std::vector<const char*> arguments;
  arguments.reserve(options.size());
  for (const std::string& option : options) {
    arguments.push_back(option.c_str());
  }

  nvrtcProgram program = nullptr;
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            nvrtcDestroyProgram);
  const bool has_byte_order_mark = source.text.compare(0, 3, "\xEF\xBB\xBF") == 0;
  const char* const text = source.text.c_str() + (has_byte_order_mark ? 3 : 0);
  const char* const name = "text";
  nvrtcResult code =
      nvrtcCreateProgram(&program, main_file(kernels).c_str(), "call", 1, &text, &name);
  for (const spelled_kernel& kernel : kernels) {
    code = code != NVRTC_SUCCESS ? code : nvrtcAddNameExpression(program, kernel.name.c_str());
  }
  code = code != NVRTC_SUCCESS
             ? code
             : nvrtcCompileProgram(program, static_cast<int>(arguments.size()), arguments.data());
  const auto read = [program](auto get_size, auto get) {
    size_t size = 0;
    get_size(program, &size);
    std::string bytes(size, '\0');
    get(program, bytes.data());
    return bytes;
  };
  made.log = read(nvrtcGetProgramLogSize, nvrtcGetProgramLog);
  made.log.resize(smaller(made.log.find('\0'), made.log.size()));
  if (code != NVRTC_SUCCESS) {
    made.result =
        detail::failure(cudaErrorInvalidSource, made.log.empty() ? nvrtcGetErrorString(code)
                                                                 : first_error(made.log).c_str());
    return made;
  }
  made.cubin = read(nvrtcGetCUBINSize, nvrtcGetCUBIN);
  for (const spelled_kernel& kernel : kernels) {
    const char* symbol = "";
    nvrtcGetLoweredName(program, kernel.name.c_str(), &symbol);
    made.symbols.emplace_back(symbol);
  }
  return made;
}

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_NVRTC_COMPILER_HPP
