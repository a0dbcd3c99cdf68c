// The CPU executor: a plain loop that the compiler can vectorise, shared among OpenMP threads when
// the caller enables them. Nothing here is device code, so ops and iterators may be host-only.
#ifndef LOCKSTEP_DETAIL_LAUNCH_HOST_LOOP_HPP
#define LOCKSTEP_DETAIL_LAUNCH_HOST_LOOP_HPP

#include "op_side.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// An input that is the same for every item.
template <class T>
struct repeated {
  stl::conditional_t<travels_as_bytes<T>, T, const T&> value;
};

template <class T>
const T& host_read(repeated<T>& input, int64_t /*i*/) {
  return input.value;
}

inline int64_t host_read(position& input, int64_t i) {
  return input.start + i;
}

template <class It>
decltype(auto) host_element(It& it, int64_t i) {
  return it[static_cast<typename index_for<It>::type>(i)];
}

template <class It>
decltype(auto) host_element(in_situ<It>& operand, int64_t i) {
  return detail::host_element(operand.iterator, i);
}

inline sink host_element(discard& /*output*/, int64_t /*i*/) {
  return {};
}

/// Small elements are copied, as in the kernel, so that a result may refer to them while outputs
/// are written.
template <class It, class Argument = typename argument_for<It>::type>
stl::conditional_t<travels_as_bytes<plain<Argument>>, plain<Argument>, Argument>
host_read(It& it, int64_t i) {
  return detail::see_through(detail::host_element(it, i));
}

/// Reads what is the same for every item ahead of the loop.
template <class Operand>
auto hoist(const Operand& operand) {
  if constexpr (is_scalar<Operand>) {
    return repeated<plain<decltype(*operand.pointer)>>{*operand.pointer};
  } else {
    return operand;
  }
}

template <class... Inputs>
struct host_loop {
  template <class Input>
  using argument =
      const stl::remove_reference_t<decltype(detail::host_read(stl::declval<Input&>(), 0))>&;
  template <class Output>
  using target = decltype(detail::host_element(stl::declval<Output&>(), 0));

  template <class Op, size_t... M, class... Outputs>
  static void item(Op& op, stl::index_sequence<M...> indices, [[maybe_unused]] int64_t i,
                   argument<Inputs>... values, Outputs&... outputs) {
    if constexpr (is_guarded<Op>) {
      if (op.predicate(values...)) {
        item(op.op, indices, i, values..., outputs...);
      }
    } else if constexpr (sizeof...(M) == 0) {
      op(values...);
    } else {
      using result = decltype(op(values...));
      auto&& returned = op(values...);
      auto&& detached = detail::detach(static_cast<result&&>(returned));
      (detail::assign(detail::host_element(outputs, i),
                      detail::result_for<M, is_lone_value<result, target<Outputs>...>>(
                          static_cast<decltype(detached)>(detached))),
       ...);
    }
  }

  // Everything by value: a store through an output could otherwise change it, and block
  // vectorising.
  template <class Op, class... Outputs>
  static void run(int64_t begin, int64_t end, Op op, Inputs... inputs, Outputs... outputs) {
    constexpr bool suits = suits_host<Op>::value && (suits_host<Inputs>::value && ...) &&
                           (suits_host<Outputs>::value && ...);
    if constexpr (signature<stl::conditional_t<suits, Op, void>, type_list<argument<Inputs>...>,
                            type_list<target<Outputs>...>>::valid) {
      for (int64_t i = begin; i < end; ++i) {
        item(op, stl::index_sequence_for<Outputs...>{}, i, detail::host_read(inputs, i)...,
             outputs...);
      }
    }
  }
};

template <class Inputs, class Outputs, class Op, size_t... N, size_t... M>
void run_items_on_host(int64_t begin, int64_t end, [[maybe_unused]] const Inputs& inputs,
                       [[maybe_unused]] const Outputs& outputs, const Op& op,
                       stl::index_sequence<N...>, stl::index_sequence<M...>) {
  host_loop<decltype(detail::hoist(stl::get<N>(inputs)))...>::run(
      begin, end, op, detail::hoist(stl::get<N>(inputs))..., stl::get<M>(outputs)...);
}

/// Applies `op` to items `begin` to `end` of flat operands, on the calling thread.
template <class Inputs, class Outputs, class Op>
void run_items_on_host(int64_t begin, int64_t end, const Inputs& inputs, const Outputs& outputs,
                       const Op& op) {
  detail::run_items_on_host(begin, end, inputs, outputs, op, indices_of<Inputs>(),
                            indices_of<Outputs>());
}

/// Whether threads may write different items at once. Proxies may share memory, as the bits of a
/// vector<bool> do.
template <class Target>
constexpr bool stands_alone();

template <class Target, size_t... At>
constexpr bool parts_stand_alone(stl::index_sequence<At...>) {
  return (detail::stands_alone<stl::tuple_element_t<At, Target>>() && ...);
}

template <class Target>
constexpr bool stands_alone() {
  if constexpr (!stl::is_reference_v<Target> && compiles<size_of_tuple, Target>) {
    return detail::parts_stand_alone<Target>(indices_of<Target>());
  } else {
    return stl::is_lvalue_reference_v<Target> || stl::is_empty_v<Target>;
  }
}

template <class Outputs>
inline constexpr bool allows_threads = false;
template <class... Outputs>
inline constexpr bool allows_threads<stl::tuple<Outputs...>> =
    (stands_alone<decltype(detail::host_element(stl::declval<Outputs&>(), 0))>() && ...);

inline namespace LOCKSTEP_PER_BUILD {

/// Calls `body(begin, end)` on ranges that cover 0 to `count`.
template <class Body>
void for_ranges(int64_t count, [[maybe_unused]] bool threaded, const Body& body) {
#if defined(_OPENMP) && !defined(__CUDA_ARCH__)
  // Below this, waking the threads costs more than it saves.
  constexpr int64_t threaded_items = 1 << 15;
  if (threaded && count >= threaded_items) {
    const int64_t length = divide_up<int64_t>(count, 1024);
    const int64_t ranges = divide_up(count, length);
#  pragma omp parallel for schedule(static)
    for (int64_t k = 0; k < ranges; ++k) {
      body(k * length, k * length + smaller(length, count - k * length));
    }
    return;
  }
#endif
  body(int64_t{0}, count);
}

template <class Inputs, class Outputs, class Op>
void run_flat_on_host(int64_t count, const Inputs& inputs, const Outputs& outputs, const Op& op) {
  detail::for_ranges(count, allows_threads<Outputs>, [&](int64_t begin, int64_t end) {
    detail::run_items_on_host(begin, end, inputs, outputs, op);
  });
}

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_LAUNCH_HOST_LOOP_HPP
