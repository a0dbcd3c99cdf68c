// Has NVRTC compile some kernels around an op's text.
#ifndef LOCKSTEP_DETAIL_NVRTC_COMPILER_HPP
#define LOCKSTEP_DETAIL_NVRTC_COMPILER_HPP

#include "slimming.hpp"
#include "source.hpp"
#include "spelling.hpp"

#include <algorithm>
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
  std::string code;
  std::vector<std::string> symbols; // of the kernels
};

inline bool is_macro(const std::string& option) {
  return option.size() > 2 && option.rfind("-D", 0) == 0;
}

/// The -D options, which as options would also reach the library's own N and T. As on a command
/// line, each ends with its first line.
inline std::string macros_of(const op_source& source) {
  std::string file;
  for (const std::string& option : source.options) {
    if (is_macro(option)) {
      std::string line = option.substr(2, option.find_first_of("\r\n") - 2);
      const size_t equals = line.find('=');
      file += "#define " +
              (equals == std::string::npos ? line + " 1" : line.replace(equals, 1, " ")) + "\n\n";
    }
  }
  return file;
}

/// The text is a file of its own, so it keeps its line numbers. It follows the library's headers,
/// which its macros must not reach.
inline std::string main_file(const std::vector<spelled_kernel>& kernels) {
  std::string checks;
  std::string names;
  for (const spelled_kernel& kernel : kernels) {
    checks += kernel.checks;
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
  return file + "#include \"macros\"\n#include \"text\"\n#include <detail/nvrtc/op.cuh>\n" + checks;
}

/// The log's first error, which an empty line ends, without the folders of its file. Outside the
/// text, an error needs its cause spelled out.
inline std::string first_error(const std::string& log) {
  const size_t at = smaller(log.find("error:"), log.find("error #"));
  const size_t start = at == std::string::npos ? 0 : log.find_last_of("/\n", at) + 1;
  const std::string error = log.substr(start, log.find("\n\n", start) - start);
  const auto has = [&](const char* words) { return error.find(words) != std::string::npos; };
  const auto is_in = [&](const char* file) { return error.rfind(file, 0) == 0; };
  const char* cause = "";
  if (has("cannot open source file") && !is_in("text(")) {
    cause = "the headers of lockstep, CCCL or CUDA are missing; name their folders with -I: ";
  } else if (is_in("op.cuh(")) {
    cause = "the text must define op, and end with a whole declaration: ";
  } else if (is_in("call(") && !has("static assertion")) {
    cause = "the text must define each of the call's types, and none may be a lambda: ";
  }
  return cause + error;
}

inline namespace LOCKSTEP_PER_BUILD {

/// The caller's options come first, so that its folders win.
inline std::vector<std::string> options_for(const op_source& source, const std::string& target) {
  std::vector<std::string> options;
  std::remove_copy_if(source.options.begin(), source.options.end(), std::back_inserter(options),
                      is_macro);
  options.emplace_back("-diag-error=117,940"); // a function that returns no value on some path
  const std::string own = std::filesystem::path(__FILE__).replace_filename("../..");
  options.insert(options.end(), {"-arch=" + target, "-default-device", "-device-int128", "-I" + own,
                                 "-I" + own + "/.."});
  std::istringstream folders(LOCKSTEP_NVRTC_INCLUDES);
  for (std::string folder; std::getline(folders, folder, ':');) {
    options.push_back("-I" + folder);
  }
  return options;
}

/// Compiles `main`, which may include the text. A target of "compute_" gives PTX, and one of "sm_"
/// machine code.
inline compilation run_nvrtc(const std::string& main, const op_source& source,
                             const std::vector<spelled_kernel>& kernels,
                             const std::string& target) {
  compilation made;
  const std::vector<std::string> options = options_for(source, target);
  std::vector<const char*> arguments;
  arguments.reserve(options.size());
  for (const std::string& option : options) {
    arguments.push_back(option.c_str());
  }

  nvrtcProgram program = nullptr;
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            nvrtcDestroyProgram);
  const bool has_byte_order_mark = source.text.compare(0, 3, "\xEF\xBB\xBF") == 0;
  const std::string macros = macros_of(source);
  const char* const files[] = {macros.c_str(), source.text.c_str() + (has_byte_order_mark ? 3 : 0)};
  const char* const names[] = {"macros", "text"};
  nvrtcResult code = nvrtcCreateProgram(&program, main.c_str(), "call", 2, files, names);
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
  const auto read_text = [read](auto get_size, auto get) {
    const std::string bytes = read(get_size, get);
    return bytes.substr(0, bytes.find('\0'));
  };
  made.log = read_text(nvrtcGetProgramLogSize, nvrtcGetProgramLog);
  if (code != NVRTC_SUCCESS) {
    made.result =
        detail::failure(cudaErrorInvalidSource, made.log.empty() ? nvrtcGetErrorString(code)
                                                                 : first_error(made.log).c_str());
    return made;
  }
  made.code = target[0] == 's' ? read(nvrtcGetCUBINSize, nvrtcGetCUBIN)
                               : read_text(nvrtcGetPTXSize, nvrtcGetPTX);
  if (made.code.empty()) {
    made.result = detail::failure(cudaErrorInvalidSource, "the options leave no machine code");
  }
  for (const spelled_kernel& kernel : kernels) {
    const char* symbol = "";
    nvrtcGetLoweredName(program, kernel.name.c_str(), &symbol);
    made.symbols.emplace_back(symbol);
  }
  return made;
}

inline compilation compile(const op_source& source, const std::vector<spelled_kernel>& kernels,
                           int architecture) {
  if (source.text.find('\0') != std::string::npos) {
    const char* const cause = "the text holds a null character";
    return {detail::failure(cudaErrorInvalidSource, cause), cause, {}, {}};
  }
  const std::string main = main_file(kernels);
  const std::string number = std::to_string(architecture);
  compilation made = run_nvrtc(main, source, kernels, "compute_" + number);
  if (!made.result.ok()) {
    return made;
  }
  shorten_names(made.code, made.symbols);
  compilation slim = run_nvrtc(slim_source(made.code), source, {}, "sm_" + number);
  if (!slim.result.ok()) { // debugging information cannot be handed back
    return run_nvrtc(main, source, kernels, "sm_" + number);
  }
  made.code.swap(slim.code);
  made.log += slim.log;
  return made;
}

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_NVRTC_COMPILER_HPP
