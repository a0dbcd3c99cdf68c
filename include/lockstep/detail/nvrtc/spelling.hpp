// A kernel as text. NVRTC is given the names of the very types that the host planned with, so it
// builds the kernel that a CUDA compiler would.
#ifndef LOCKSTEP_DETAIL_NVRTC_SPELLING_HPP
#define LOCKSTEP_DETAIL_NVRTC_SPELLING_HPP

#include "../launch/where.hpp"
#include "../operand/array.hpp"

#include <cstdlib>
#include <cxxabi.h>
#include <memory>
#include <string>
#include <typeinfo>

LOCKSTEP_BEGIN
namespace detail {

/// The types that T is made of, as far as its own name tells.
template <class T>
struct made_of {
  using type = type_list<>;
};
template <class T>
struct made_of<T*> {
  using type = type_list<T>;
};
template <template <class...> class Wrapper, class... Ts>
struct made_of<Wrapper<Ts...>> {
  using type = type_list<Ts...>;
};
template <template <class, auto> class Wrapper, class T, auto A>
struct made_of<Wrapper<T, A>> {
  using type = type_list<T>;
};
template <template <class, auto, auto> class Wrapper, class T, auto A, auto B>
struct made_of<Wrapper<T, A, B>> {
  using type = type_list<T>;
};
template <template <class, class, auto> class Wrapper, class T, class U, auto A>
struct made_of<Wrapper<T, U, A>> {
  using type = type_list<T, U>;
};
template <template <class, class, auto, auto> class Wrapper, class T, class U, auto A, auto B>
struct made_of<Wrapper<T, U, A, B>> {
  using type = type_list<T, U>;
};
template <int Inputs, class Slots, class... Operands>
struct made_of<operand_list<Inputs, Slots, Operands...>> {
  using type = type_list<Operands...>;
};

template <class... Ts>
constexpr int text_ops_in(type_list<Ts...>) {
  return (0 + ... +
          (stl::is_same_v<plain<Ts>, nvrtc_op>
               ? 1
               : detail::text_ops_in(typename made_of<plain<Ts>>::type{})));
}

inline std::string demangled(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : type.name();
}

/// Leaves out the namespaces that NVRTC cannot have: anonymous ones, and Thrust's inline one, which
/// is named after a file's architectures.
inline std::string portable_name(const std::type_info& type) {
  const std::string sample =
      demangled(typeid(THRUST_NS_QUALIFIER::proclaim_contiguous_iterator<void>));
  const size_t start = sample.find("thrust::") + 8;
  std::string name = demangled(type);
  for (const std::string& space : {std::string("(anonymous namespace)::"),
                                   sample.substr(start, sample.find("proclaim") - start)}) {
    for (size_t at = 0; !space.empty() && (at = name.find(space, at)) != std::string::npos;) {
      name.erase(at, space.size());
    }
  }
  return name;
}

template <class T>
using is_complete = decltype(sizeof(T));

struct spelled_kernel {
  std::string name;
  /// Assertions that NVRTC lays the types out as the host does. Parts come before the whole,
  /// so the first failure names the type at fault.
  std::string checks;

  template <class T>
  void check() {
    const std::string type = portable_name(typeid(T));
    checks += "static_assert(sizeof(" + type + ") == " + std::to_string(sizeof(T)) +
              " && alignof(" + type + ") == " + std::to_string(alignof(T)) +
              ", \"a type has another size or alignment in the text than in the program\");\n";
  }

  /// Elements lie behind pointers, so the size of the parameters says nothing of theirs.
  template <class... Ts>
  void check_parts(type_list<Ts...>) {
    (check_part<plain<Ts>>(), ...);
  }

private:
  template <class T>
  void check_part() {
    check_parts(typename made_of<T>::type{});
    if constexpr (stl::is_class_v<T> || stl::is_union_v<T> || stl::is_enum_v<T>) {
      if constexpr (compiles<is_complete, T>) {
        check<T>();
      }
    }
  }
};

template <class Policy, class Map, class Operands, class Op>
spelled_kernel spell_kernel() {
  static_assert(detail::text_ops_in(type_list<Operands, Op>{}) <= 1,
                "lockstep: an nvrtc_op can only be the op of a call; any other function must be a "
                "struct that its text defines too");
  spelled_kernel kernel;
  kernel.name = "lockstep::detail::transform_kernel<" + portable_name(typeid(Policy)) + ", " +
                portable_name(typeid(Map)) + ", " + portable_name(typeid(Operands)) + ", " +
                portable_name(typeid(Op)) + ">";
  kernel.check<Map>();
  kernel.check_parts(type_list<Operands, Op>{});
  return kernel;
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_NVRTC_SPELLING_HPP
