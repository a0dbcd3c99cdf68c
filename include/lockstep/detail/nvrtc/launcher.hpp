// The launcher for an op that is text. All kernels that a call's types can lead to are compiled
// together, so a call fails before it writes, and other shapes or alignments compile nothing more.
#ifndef LOCKSTEP_DETAIL_NVRTC_LAUNCHER_HPP
#define LOCKSTEP_DETAIL_NVRTC_LAUNCHER_HPP

#include "../launch/runtime.hpp"
#include "compiler.hpp"
#include "with_values.hpp"

#include <map>
#include <optional>
#include <tuple>

LOCKSTEP_BEGIN
namespace detail {

template <class Slots, class... Values>
inline constexpr bool is_text<with_values<nvrtc_op, Slots, Values...>> = true;

struct text_access {
  template <class Op>
  static const op_source* source_of(const Op& op) {
    if constexpr (stl::is_same_v<Op, nvrtc_op>) {
      return op.source_;
    } else {
      return source_of(op.op);
    }
  }
};

inline namespace LOCKSTEP_PER_BUILD {

struct loaded_kernel {
  cudaKernel_t handle = nullptr;
  kernel_facts facts{};
};

/// The kernels for one set of argument types, and their code for each text and architecture.
class kernel_family {
public:
  using speller = spelled_kernel (*)();

  /// Returns the kernel's number.
  size_t enrol(speller spell) {
    const std::scoped_lock held(lock_);
    spellers_.push_back(spell);
    return spellers_.size() - 1;
  }

  /// Only threads that want the same code wait for its compilation.
  status find(const op_source& source, int architecture, size_t number, loaded_kernel& kernel) {
    std::unique_lock held(lock_);
    // Before `main`, kernels may still be enrolling.
    const auto [place, is_new] = builds_.try_emplace({&source, architecture, spellers_.size()});
    build& own = place->second;
    if (is_new) {
      own.spellers = spellers_;
    }
    held.unlock();

    const std::scoped_lock building(own.lock);
    if (own.kernels.empty()) {
      if (status made = own.make(source, architecture); !made.ok()) {
        return made;
      }
    }
    kernel = own.kernels[number];
    return {};
  }

private:
  /// A failure to compile is remembered, and one to load is not.
  struct build {
    std::mutex lock;
    std::vector<speller> spellers;
    std::optional<compilation> code;
    cudaLibrary_t library = nullptr;
    std::vector<loaded_kernel> kernels;

    status make(const op_source& source, int architecture) {
      if (!code) {
        std::vector<spelled_kernel> spelled;
        spelled.reserve(spellers.size());
        for (const speller spell : spellers) {
          spelled.push_back(spell());
        }
        code = compile(source, spelled, architecture);
      }
      source.set_log(code->log);
      return !code->result.ok() ? code->result : runtime_status(detail::beside_captures([&] {
        return load(*code, architecture >= 90);
      }));
    }

    cudaError_t load(const compilation& made, bool has_sm_90_code) {
      cudaLibraryOption no_copy = cudaLibraryBinaryIsPreserved;
      void* yes = reinterpret_cast<void*>(1);
      cudaError_t result = library != nullptr
                               ? cudaSuccess
                               : cudaLibraryLoadData(&library, made.code.data(), nullptr, nullptr,
                                                     0, &no_copy, &yes, 1);
      std::vector<loaded_kernel> all(made.symbols.size());
      for (size_t k = 0; k < all.size() && result == cudaSuccess; ++k) {
        cudaFuncAttributes attributes{};
        result = cudaLibraryGetKernel(&all[k].handle, library, made.symbols[k].c_str());
        result = result != cudaSuccess
                     ? result
                     : cudaFuncGetAttributes(&attributes, static_cast<const void*>(all[k].handle));
        all[k].facts = facts_from(attributes, has_sm_90_code);
      }
      if (result == cudaSuccess) {
        kernels = std::move(all);
      }
      return result;
    }
  };

  std::mutex lock_;
  std::vector<speller> spellers_;
  std::map<std::tuple<const op_source*, int, size_t>, build> builds_;
};

/// Call stands for the types of a call's arguments.
template <class Call>
class text_launcher : public stream_runtime {
public:
  template <class Dressed>
  text_launcher(const Dressed& where, const op_source& source)
      : stream_runtime(where), source_(&source) {}

  status open(device_facts& facts) {
    if (status opened = open_device(facts); !opened.ok()) {
      return opened;
    }
    static per_device_cache<> cache;
    return runtime_status(cache.get(device_, architecture_, [this](int& fresh) {
      int major = 0;
      const cudaError_t code =
          cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device_);
      const cudaError_t both =
          code != cudaSuccess
              ? code
              : cudaDeviceGetAttribute(&fresh, cudaDevAttrComputeCapabilityMinor, device_);
      fresh += 10 * major;
      return both;
    }));
  }

  template <class... Kernel>
  status open_shared(device_facts& facts) const {
    loaded_kernel kernel;
    const status found = find<Kernel...>(kernel);
    return found.ok() ? add_shared_limits(kernel.facts, facts) : found;
  }

  template <class... Kernel>
  status limit_clusters(device_facts& facts) const {
    loaded_kernel kernel;
    const status found = find<Kernel...>(kernel);
    return found.ok() ? add_cluster_limit(kernel.handle, facts) : found;
  }

  template <class Policy, class Map, class Operands, class Op>
  status describe(kernel_facts& facts) const {
    loaded_kernel kernel;
    const status found = find<Policy, Map, Operands, Op>(kernel);
    facts = kernel.facts;
    return found;
  }

  template <class Policy, class Map, class Operands, class Op>
  status launch(grid dims, const Map& map, const Operands& operands, const Op& op) const {
    loaded_kernel kernel;
    const status found = find<Policy, Map, Operands, Op>(kernel);
    return found.ok() ? launch_from_host(kernel.handle, kernel.facts,
                                         detail::grid_for<Policy>(dims), {&map, &operands, &op})
                      : found;
  }

private:
  static kernel_family& family() {
    static auto& own = *new kernel_family;
    return own;
  }

  template <class... Kernel>
  static size_t number_of() {
    static const size_t number = family().enrol(&spell_kernel<Kernel...>);
    return number;
  }

  /// Enrols a kernel as the program starts, before any call has chosen it.
  template <class... Kernel>
  static inline const size_t enrolled = number_of<Kernel...>();

  template <class... Kernel>
  status find(loaded_kernel& kernel) const {
    static_cast<void>(&enrolled<Kernel...>);
    return family().find(*source_, architecture_, number_of<Kernel...>(), kernel);
  }

  const op_source* source_;
  int architecture_ = 0;
};

template <class... Types>
struct text_kernels {
  static constexpr bool run_on_host = false;
  const op_source* source;

  template <class Op>
  static text_kernels of(const Op& op) {
    return {text_access::source_of(op)};
  }

  template <class Dressed>
  text_launcher<type_list<Types...>> launcher(const Dressed& where) const {
    return {where, *source};
  }
};

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_NVRTC_LAUNCHER_HPP
