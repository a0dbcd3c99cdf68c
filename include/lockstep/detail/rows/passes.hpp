// The passes over one row, wherever it waits between them. Each is a map with the usual movers, and
// with the results of the summaries so far as constant inputs.
#ifndef LOCKSTEP_DETAIL_ROWS_PASSES_HPP
#define LOCKSTEP_DETAIL_ROWS_PASSES_HPP

#include "../device/tile_work.hpp"
#include "../operand/scalar.hpp"
#include "../summary/pass.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Takes pass Step of a row, and all after it. `summarise(step, pass, sum, results...)` sets the
/// row's total, and says whether to go on. `map(results...)` is the op's pass.
template <size_t Step, class Items, class Program, class Summarise, class Map, class... Results>
LOCKSTEP_DEVICE void take_passes([[maybe_unused]] Program& program,
                                 [[maybe_unused]] bool row_exists,
                                 [[maybe_unused]] const Summarise& summarise, const Map& map,
                                 const Results&... results) {
  if constexpr (Step < Program::passes) {
    using Pass = summary_pass<Program, Step, Items, type_list<Results...>>;
    const Pass pass = Pass::of(program);
    typename Pass::total sum = Pass::identity();
    if (summarise(int{Step}, pass, sum, results...)) {
      // A team beyond the last row has no total that `then` must accept.
      uninitialized<typename Pass::results> made;
      ::memset(static_cast<void*>(&made), 0, sizeof made);
      if (row_exists) {
        const typename Pass::results own = pass.finish(program, sum);
        ::memcpy(static_cast<void*>(&made), &own, sizeof made);
      }
      detail::spread_out(made.value, typename Pass::numbers{}, [&](const auto&... own) {
        detail::take_passes<Step + 1, Items>(program, row_exists, summarise, map, results...,
                                             own...);
      });
    }
  } else {
    map(results...);
  }
}

template <>
inline constexpr bool prefers_floats<first_item> = true;

/// The work of a summary's pass. Its op is the program.
template <class Pass, class Given, class Maker, class Readers, class Spot,
          class = typename Readers::input_indices>
struct summary_work;

template <class Pass, class Given, class Maker, class Readers, class Spot, size_t... N>
struct summary_work<Pass, Given, Maker, Readers, Spot, stl::index_sequence<N...>>
    : tile_work<Readers, Spot, nothing> {
  Pass pass;
  typename Pass::total sum;

  template <int V, class Held, class Program>
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  LOCKSTEP_DEVICE void apply(Held& held, const Spot& spot, Program& program) {
    sum = pass.template with_items<V>(
        program, sum, [&](auto& f, int j) { return term<V>(program, f, held, spot, j); });
  }

  /// What a summary's function makes of item j.
  template <int V, class Program, class Function, class Held>
  LOCKSTEP_DEVICE auto term(Program& program, Function& f, [[maybe_unused]] Held& held,
                            [[maybe_unused]] const Spot& spot, [[maybe_unused]] int j) {
    auto&& function = detail::function_after<true, Given, Maker>(program, f);
    using F = plain<decltype(function)>;
    return caller_of<true, F, typename summary_work::template argument<F, N>...>::call(
        function, this->template read<F, N, V>(held, spot, j)...);
  }
};

/// A summary's results as an input, where each of V items of a packet has its own.
template <class T, int V>
struct item_results : mover {
  using argument = const T&;
  stl::array<T, size_t{V}> values;

  template <class Spot>
  LOCKSTEP_DEVICE const T& get(nothing /*held*/, const Spot& /*spot*/, int j) const {
    return values.data()[V > 1 ? j : 0];
  }
};

/// The mover for a result.
template <class T>
struct as_input {
  using type = constant<T, true>;
  static LOCKSTEP_DEVICE type of(const T& result) { return {{}, result}; }
};
template <class T, int V>
struct as_input<item_results<T, V>> {
  using type = item_results<T, V>;
  static LOCKSTEP_DEVICE type of(const type& results) { return results; }
};

template <class F>
LOCKSTEP_HOST_DEVICE F function_of(const item_maker<F>& maker);
LOCKSTEP_HOST_DEVICE nothing function_of(nothing maker) {
  return maker;
}
template <class Maker>
using function_in = decltype(detail::function_of(stl::declval<Maker>()));

/// Makes the work of each pass from one thread's movers. Maker is the program's, or `nothing` if
/// the inputs' movers already give its items.
template <class Program, class Movers, class Spot, class Maker = decltype(Program::maker),
          class = typename Movers::input_indices, class = typename Movers::output_indices>
struct pass_works;

template <class Program, class Movers, class Spot, class Maker, size_t... N, size_t... M>
struct pass_works<Program, Movers, Spot, Maker, stl::index_sequence<N...>,
                  stl::index_sequence<M...>> {
  static constexpr size_t inputs = sizeof...(N);
  using reading = tile_work<Movers, Spot, nothing>;
  using given = type_list<typename reading::template argument<function_in<Maker>, N>...>;

  template <class Pass, class... Results>
  static LOCKSTEP_DEVICE auto for_summaries(const Movers& movers, const Pass& pass,
                                            const Results&... results) {
    using readers = list_of<inputs + sizeof...(Results), type_at<N, Movers>...,
                            typename as_input<Results>::type...>;
    return summary_work<Pass, given, Maker, readers, Spot>{
        {{{detail::at<N>(movers)}..., {as_input<Results>::of(results)}...}},
        pass,
        Pass::identity()};
  }

  static LOCKSTEP_EITHER_SIDE decltype(auto) op_of(Program& program) {
    return detail::function_after<true, given, Maker>(program, program.op);
  }

  template <class Results>
  struct op_pass;
  template <class... Results>
  struct op_pass<type_list<Results...>> {
    using list = list_of<inputs + sizeof...(Results), type_at<N, Movers>...,
                         typename as_input<Results>::type..., type_at<inputs + M, Movers>...>;
    using work = tile_work<list, Spot, plain<decltype(op_of(stl::declval<Program&>()))>>;
  };

  template <class... Results>
  static LOCKSTEP_DEVICE auto for_op(const Movers& movers, const Results&... results) {
    return typename op_pass<type_list<Results...>>::work{{{detail::at<N>(movers)}...,
                                                          {as_input<Results>::of(results)}...,
                                                          {detail::at<inputs + M>(movers)}...}};
  }
};

/// The types of the passes for these movers, if the program has no mistake.
template <class Program, class Movers, class Spot>
struct checked_passes {
  using works = pass_works<Program, Movers, Spot>;
  using items = items_for<Program, typename works::given>;
  using results = results_for<Program, typename works::given>;

  template <class Results = results>
  using op_work = typename works::template op_pass<Results>::work;

  static LOCKSTEP_DEVICE constexpr bool is_valid() {
    if constexpr (stl::is_same_v<results, rejected>) {
      return false;
    } else {
      return op_work<>::item::valid;
    }
  }

  /// The outputs' step at the end of a block.
  template <class Group>
  static LOCKSTEP_DEVICE void flush(Group& group, Movers movers) {
    flush(group, movers, typename Movers::output_indices{});
  }

private:
  template <class Group, size_t... M>
  static LOCKSTEP_DEVICE void flush([[maybe_unused]] Group& group, [[maybe_unused]] Movers& movers,
                                    stl::index_sequence<M...>) {
    (detail::at<works::inputs + M>(movers).flush(group, op_work<>::template packs<M>()), ...);
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ROWS_PASSES_HPP
