// Catches an op that is given to the side that cannot run it. clang does so by itself. nvcc builds
// a call of device code from a host template without a word: a lambda then returns zeros, and a
// functor ends the program.
#ifndef LOCKSTEP_DETAIL_CORE_OP_SIDE_HPP
#define LOCKSTEP_DETAIL_CORE_OP_SIDE_HPP
#pragma once

#include "../../where.hpp"
#include "operand.hpp"
#include "results.hpp"

#ifdef __NVCC__
#  include <string_view>
#endif

LOCKSTEP_CONVERSIONS_BEGIN
LOCKSTEP_BEGIN
namespace detail {

/// Whether `Test` holds for T, or for a type that T wraps, as a tuple or a transform iterator does.
template <class Test, class T>
inline constexpr bool anywhere_in = Test::template holds<T>();
template <class Test, template <class...> class Wrapper, class... Ts>
inline constexpr bool anywhere_in<Test, Wrapper<Ts...>> =
    Test::template holds<Wrapper<Ts...>>() || (anywhere_in<Test, plain<Ts>> || ...);

struct device_lambda {
  template <class T>
  static constexpr bool holds() {
#ifdef __NVCC__
    return __nv_is_extended_device_lambda_closure_type(T);
#else
    return false;
#endif
  }
};

struct host_lambda {
  /// Only its name tells a lambda from a class. In relocatable code it may be a kernel's own.
  template <class T>
  static constexpr bool holds() {
#if defined(__NVCC__) && !defined(__CUDACC_RDC__)
    return !device_lambda::holds<T>() && !__nv_is_extended_host_device_lambda_closure_type(T) &&
           std::string_view(__PRETTY_FUNCTION__).find("= lambda [") != std::string_view::npos;
#else
    return false;
#endif
  }
};

template <class Part>
struct suits_host {
  static constexpr bool value = !anywhere_in<device_lambda, Part>;
  static_assert(value, "lockstep: a __device__ lambda cannot run on lockstep::host; mark it "
                       "__host__ __device__, or not at all");
};

template <class Op>
struct suits_stream {
  static constexpr bool value = !anywhere_in<host_lambda, Op>;
  static_assert(value, "lockstep: a lambda that runs on a stream must be marked __device__, which "
                       "needs --extended-lambda");
};

template <class... Functions>
constexpr bool are_objects() {
  constexpr bool objects = (!stl::is_pointer_v<Functions> && ...);
  static_assert(objects, "lockstep: on a stream, the functions of a reduction or a summary must be "
                         "functors or lambdas");
  return objects;
}

/// nvcc does check a call that it has to look at early, to deduce a return type. That works unless
/// lockstep is itself called from a template.
template <class Op, class... Arguments>
auto try_on_host(Op& op, Arguments&... arguments) {
  if constexpr (is_a<compact, Op>) {
    detail::try_on_host(op.op, arguments...);
  } else if constexpr (!anywhere_in<device_lambda, Op> &&
                       compiles<call_result, Op, Arguments&...>) {
    static_cast<void>(op(arguments...));
  }
}

template <class Op, class Use, class... Inputs>
auto try_with(const stl::tuple<Inputs...>& inputs) -> decltype(detail::try_on_host(
    stl::declval<Op&>(),
    stl::declval<
        const stl::remove_reference_t<typename operand_for<Inputs, Use>::argument>&>()...));
template <class Op, class Use, class Inputs>
using tried = decltype(detail::try_with<Op, Use>(stl::declval<tuple_of<Inputs>>()));

template <class Rule>
auto try_rule(Rule& rule) {
  const auto total = Rule::value_of(Rule::identity());
  detail::try_on_host(rule.combine, total, total);
  detail::try_on_host(rule.then, total);
  if constexpr (!anywhere_in<device_lambda, Rule>) {
    if constexpr (Rule::takes_length()) {
      const int64_t length = 0;
      detail::try_on_host(rule.then, total, length);
    }
  }
}
template <class Output, class Use>
using tried_rule = decltype(detail::try_rule(stl::declval<operand_for<Output, Use>&>().rule));

/// The same for the functors of any reductions.
template <class Use, class Outputs>
inline constexpr bool tried_rules = compiles<tried_rule, Outputs, Use>;
template <class Use, class... Outputs>
inline constexpr bool tried_rules<Use, stl::tuple<Outputs...>> =
    (compiles<tried_rule, plain<Outputs>, Use> || ...);

template <class Where, family Family, class Inputs, class Outputs, class... Ops>
auto try_ops() {
#ifdef __NVCC__
  if constexpr (stl::is_same_v<plain<Where>, host_t>) {
    static_cast<void>(
        (compiles<tried, Ops, use<Family, false, false, true>, Inputs> || ... || true));
    static_cast<void>(tried_rules<use<Family, true, false, true>, Outputs>);
  }
#endif
  return 0;
}

/// The last template parameter of a call that takes a `where`. It leaves the literal 0, which is a
/// stream, to the overloads that take a cudaStream_t.
template <class Where, family Family = family::flat, class Inputs = stl::tuple<>,
          class Outputs = stl::tuple<>, class... Ops>
using if_runs =
    stl::enable_if_t<!stl::is_integral_v<plain<Where>>,
                     decltype(detail::try_ops<Where, Family, Inputs, Outputs, Ops...>())>;

} // namespace detail
LOCKSTEP_END
LOCKSTEP_CONVERSIONS_END

#endif // LOCKSTEP_DETAIL_CORE_OP_SIDE_HPP
