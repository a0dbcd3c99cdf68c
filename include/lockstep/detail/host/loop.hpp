// Calls on the CPU: a plain loop that the compiler can vectorise, shared among OpenMP threads when
// the caller enables them. Nothing here is device code, so ops and iterators may be host-only.
#ifndef LOCKSTEP_DETAIL_HOST_LOOP_HPP
#define LOCKSTEP_DETAIL_HOST_LOOP_HPP

#include "../base/tuning.hpp"
#include "../core/invocation.hpp"
#include "../core/op_side.hpp"
#include "../core/subscript.hpp"
#include "../device/packet.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// What the operands mean on the CPU: a list of things with `[offset]`.
template <class Operands>
auto sequences_of(const Operands& operands, host_site site = {}) {
  return operands.map([site](const auto& operand, int /*slot*/) { return operand.on_host(site); });
}

template <class It>
target_for<It> host_element(It& it, int64_t i) {
  return it[static_cast<typename index_for<It>::type>(i)];
}

/// Small elements are copied, as in the kernel, so that a result may refer to them while outputs
/// are written.
template <class It, class Argument = typename argument_for<It>::type>
stl::conditional_t<travels_as_bytes<plain<Argument>>, plain<Argument>, Argument>
host_read(It& it, int64_t i) {
  return detail::see_through(it[static_cast<typename index_for<It>::type>(i)]);
}

template <class Sequences, class = typename Sequences::input_indices,
          class = typename Sequences::output_indices>
struct host_loop;

template <class Sequences, size_t... N, size_t... M>
struct host_loop<Sequences, stl::index_sequence<N...>, stl::index_sequence<M...>> {
  static constexpr size_t inputs = sizeof...(N);
  template <size_t At>
  using argument = const stl::remove_reference_t<decltype(detail::host_read(
      stl::declval<type_at<At, Sequences>&>(), 0))>&;
  template <size_t At>
  using target = target_for<type_at<inputs + At, Sequences>>;
  static constexpr bool allows_threads = (stands_alone<target<M>> && ...);

  /// Works items `begin` to `end` on the calling thread. Everything by value: a store through an
  /// output could otherwise change it, and block vectorising. For many runs, Held and List may
  /// refer to locals of the caller, which is as good once this is inlined.
  template <class Held, class List = Sequences>
  __attribute__((always_inline)) static void run(int64_t begin, int64_t end,
                                                 [[maybe_unused]] List sequences, Held op) {
    using Op = stl::remove_reference_t<Held>;
    constexpr bool runs_here = suits_host<Op>::value &&
                               (suits_host<type_at<N, Sequences>>::value && ...) &&
                               (suits_host<type_at<inputs + M, Sequences>>::value && ...);
    using host_op = stl::conditional_t<runs_here, Op, rejected>;
    using item =
        invocation<false, host_op, decltype(detail::arguments_for<host_op, argument<N>...>()),
                   type_list<target<M>...>>;
    if constexpr (item::valid) {
      for (int64_t i = begin; i < end; ++i) {
        const auto put = [&](auto output, auto&& value) {
          detail::assign(
              detail::host_element(detail::at<inputs + decltype(output)::value>(sequences), i),
              static_cast<decltype(value)>(value));
        };
        item::apply(op, put, detail::host_read(detail::at<N>(sequences), i)...);
      }
    }
  }
};

/// One thread's part of any count: the grains from `first` up to `last`, of `host_grains`.
struct host_range {
  int first = 0;
  int last = host_grains;

  [[nodiscard]] bool is_all() const { return last - first == host_grains; }
  [[nodiscard]] int64_t begin(int64_t count) const { return start_of(first, count); }
  [[nodiscard]] int64_t end(int64_t count) const { return start_of(last, count); }

private:
  static int64_t start_of(int grain, int64_t count) {
    return count / host_grains * grain + count % host_grains * grain / host_grains;
  }
};

inline namespace LOCKSTEP_PER_BUILD {

/// Calls `body(range)` once on each thread that works a call of `items`.
template <class Body>
void for_ranges([[maybe_unused]] int64_t items, [[maybe_unused]] bool threaded, const Body& body) {
#if defined(_OPENMP) && !defined(__CUDA_ARCH__)
  if (threaded && items >= min_threaded_items) {
#  pragma omp parallel
    {
      // This schedule gives a thread consecutive grains.
      host_range range{host_grains, 0};
#  pragma omp for schedule(static) nowait
      for (int grain = 0; grain < host_grains; ++grain) {
        range = {smaller(range.first, grain), grain + 1};
      }
      body(range);
    }
    return;
  }
#endif
  body(host_range{});
}

template <class Sequences, class Op>
void run_on_host(int64_t count, const Sequences& sequences, const Op& op) {
  using loop = host_loop<Sequences>;
  detail::for_ranges(count, loop::allows_threads, [&](host_range range) {
    loop::run(range.begin(count), range.end(count), sequences, op);
  });
}

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_HOST_LOOP_HPP
