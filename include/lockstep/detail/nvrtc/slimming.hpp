// NVRTC makes a variable on the GPU of every constant in every header that it reads: some 900, for
// which the driver would keep 2 MB of heap. No option prevents that. So the PTX is taken out, and
// handed back without them.
#ifndef LOCKSTEP_DETAIL_NVRTC_SLIMMING_HPP
#define LOCKSTEP_DETAIL_NVRTC_SLIMMING_HPP

#include "../base/basics.hpp"

#include <cctype>
#include <sstream>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

LOCKSTEP_BEGIN
namespace detail {

/// Calls `visit` with each run of the characters that make up PTX's names.
template <class Visit>
void for_each_name(std::string_view ptx, const Visit& visit) {
  size_t start = 0;
  for (size_t at = 0; at <= ptx.size(); ++at) {
    const char next = at < ptx.size() ? ptx[at] : ' ';
    if (std::isalnum(static_cast<unsigned char>(next)) == 0 && next != '_' && next != '$') {
      if (at > start && std::isdigit(static_cast<unsigned char>(ptx[start])) == 0) {
        visit(ptx.substr(start, at - start));
      }
      start = at + 1;
    }
  }
}

/// The driver keeps several copies of each kernel's name, which spells out all the call's types.
inline void shorten_names(std::string& ptx, std::vector<std::string>& symbols) {
  for (size_t k = 0; k < symbols.size(); ++k) {
    const std::string name = "lockstep_transform_kernel_" + std::to_string(k);
    for (size_t at = 0; (at = ptx.find(symbols[k], at)) != std::string::npos; at += name.size()) {
      ptx.replace(at, symbols[k].size(), name);
    }
    symbols[k] = name;
  }
}

/// A source file from which NVRTC makes the same code as `ptx`, but for the variables that nothing
/// uses. Its assembly ends the function that it stands in, and begins another for what follows it.
inline std::string slim_source(const std::string& ptx) {
  std::unordered_map<std::string_view, int> mentions;
  detail::for_each_name(ptx, [&](std::string_view name) { ++mentions[name]; });

  std::string source =
      "__attribute__((used)) __device__ void lockstep_opening() { asm volatile(\"}\\n\"\n";
  std::istringstream rest(ptx);
  for (std::string line; std::getline(rest, line);) {
    const auto starts = [&](const char* word) { return line.rfind(word, 0) == 0; };
    std::string_view declared;
    if (starts(".global ")) {
      detail::for_each_name(std::string_view(line).substr(0, line.find('=')),
                            [&](std::string_view name) { declared = name; });
    }
    if (starts(".version ") || starts(".target ") || starts(".address_size ") ||
        (!declared.empty() && mentions.at(declared) == 1)) {
      continue;
    }
    source += '"';
    for (const char next : line) {
      source += next == '"' || next == '\\' || next == '?' ? "\\" : "";
      source += next;
    }
    source += "\\n\"\n";
  }
  return source + "\".func lockstep_closing() {\"); }\n";
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_NVRTC_SLIMMING_HPP
