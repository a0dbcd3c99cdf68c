// A launcher without kernels, which prints what each launch would get. It is all that plans.cpp
// knows of the library's details, so each commit is run with its own.
#pragma once

#include <lockstep/lockstep.cuh>

#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <iostream>
#include <set>
#include <string_view>

namespace test {

/// Without padding. Addresses in this process, which differ from run to run, can be left out too.
template <class T>
std::size_t digest_of(T value, bool has_addresses = false) {
#if __has_builtin(__builtin_clear_padding) // clang-tidy lacks it
  __builtin_clear_padding(&value);
#endif
  std::array<std::uint64_t, sizeof value / 8 + 1> words{};
  std::memcpy(words.data(), &value, sizeof value);
  for (std::uint64_t& word : words) {
    word = has_addresses && word >> 46 != 0 && word >> 48 == 0 ? 0 : word;
  }
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(words.data()), sizeof value});
}

struct recorder : lockstep::detail::executor_base {
  bool is_hopper = true; // or else a small GPU without clusters
  unsigned char registers = 32;

  static inline std::set<lockstep::detail::route> taken;
  static bool has_taken_every_route() {
    return taken.size() == static_cast<std::size_t>(lockstep::detail::route::finishing) + 1;
  }

  lockstep::status open(lockstep::detail::device_facts& facts) const {
    facts = {0, is_hopper ? 132 : 40, (is_hopper ? 50 : 4) << 20};
    return {};
  }

  template <class...>
  lockstep::status open_shared(lockstep::detail::device_facts& facts) const {
    facts.shared_bytes = (is_hopper ? 112 : 64) << 10;
    facts.cluster_blocks = is_hopper ? 16 : 1;
    return {};
  }

  template <class Policy, class Map, class Operands, class Op>
  lockstep::status describe(lockstep::detail::kernel_facts& facts) const {
    facts = {true, is_hopper, is_hopper, registers > 168, registers, 0};
    return {};
  }

  static lockstep::status allocate(void*& memory, std::size_t bytes) {
    std::cout << " scratch " << bytes << ';';
    memory = reinterpret_cast<void*>(std::uintptr_t{1} << 30);
    return {};
  }
  static void release(void* /*memory*/) {}

  template <class Policy, class Map, class Operands, class Op>
  lockstep::status launch(lockstep::detail::grid dims, const Map& map, const Operands& operands,
                          const Op& op) const {
    taken.insert(Policy::path);
    dims = lockstep::detail::grid_for<Policy>(dims);
    std::cout << ' ' << name_of(Policy::path) << ", " << dims.blocks << " x " << dims.threads
              << ", shared " << dims.shared_bytes << ", cluster "
              << (dims.names_cluster ? dims.cluster : 0) << std::hex << ", map " << digest_of(map)
              << ", operands " << digest_of(operands, true) << ", op " << digest_of(op, true)
              << std::dec << ';';
    return {};
  }
};

} // namespace test
