// The front end of every call: from the caller's arguments to a list of operands and an executor.
#ifndef LOCKSTEP_DETAIL_CALL_FRONT_END_HPP
#define LOCKSTEP_DETAIL_CALL_FRONT_END_HPP

#include "../../operands.hpp"
#include "../launch/where.hpp"
#include "../operand/zip.hpp"

#ifdef LOCKSTEP_ENABLE_NVTX
#  include "profiler_range.hpp"
#endif

LOCKSTEP_BEGIN
namespace detail {

/// The op of a call with a predicate. It stays compact if it was.
LOCKSTEP_ANY_CALLEE
template <class Predicate, class Op>
LOCKSTEP_HOST_DEVICE auto guard(const Predicate& predicate, const Op& op) {
  if constexpr (is_a<compact, Op>) {
    return compact<guarded<Predicate, decltype(op.op)>>{{predicate, op.op}};
  } else {
    return guarded<Predicate, Op>{predicate, op};
  }
}

template <class Given>
using reduction_in = typename Given::reduction_type;

template <class Given>
using indices_in = typename Given::index_type_of_take;

template <class Given>
using pads_in = decltype(Given::padded_axes);
template <class Given>
using segments_in = decltype(Given::offsets, Given::axis);
template <class Given>
using per_segment_in = segments_in<decltype(Given::parts)>;
template <class Given>
using segment_target_in = per_segment_in<decltype(Given::reduction_type::target)>;
template <class Given>
using bundle_in = decltype(Given::bundle_elements);

/// Whether the call takes this argument. If not, one static_assert says why.
template <class Given, class Use>
LOCKSTEP_HOST_DEVICE constexpr bool is_adopted() {
  if constexpr (compiles<operand_for, Given, Use>) {
    return !stl::is_same_v<operand_for<Given, Use>, rejected>;
  } else if constexpr (compiles<size_of_std_tuple, Given> || compiles<size_of_tuple, Given>) {
    static_assert(sizeof(Given) == 0,
                  "lockstep: several inputs or outputs must come as one cuda::std::tuple");
    return false;
  } else if constexpr (is_a<per_row, Given>) {
    static_assert(sizeof(Given) == 0, "lockstep: per_row takes a view without indices, and is an "
                                      "output of transform_strided or transform_rows");
    return false;
  } else if constexpr (is_a<repeated, Given>) {
    static_assert(
        sizeof(Given) == 0,
        "lockstep: repeated takes a view, an mdspan, or a taken, padded or bundled view, and is an "
        "input of transform_strided or transform_rows");
    return false;
  } else if constexpr (compiles<segments_in, Given> || compiles<per_segment_in, Given> ||
                       compiles<segment_target_in, Given>) {
    static_assert(sizeof(Given) == 0,
                  "lockstep: segments and per_segment are inputs of transform_strided. per_segment "
                  "may also be the target of a reduction there, and takes a view or an mdspan: no "
                  "pointer, take, pad, bundle or packed");
    return false;
  } else if constexpr (compiles<pads_in, Given>) {
    static_assert(sizeof(Given) == 0,
                  "lockstep: a padded view is an input of transform_strided or transform_rows");
    return false;
  } else if constexpr (compiles<bundle_in, Given>) {
    static_assert(sizeof(Given) == 0,
                  "lockstep: a bundled view is an operand of transform_strided or transform_rows");
    return false;
  } else if constexpr (is_a<atomic_add, Given>) {
    static_assert(sizeof(Given) == 0,
                  "lockstep: atomic_add takes a view or a taken view, and is an "
                  "output of transform_strided or transform_rows");
    return false;
  } else if constexpr (compiles<indices_in, Given>) {
    static_assert(sizeof(Given) == 0,
                  "lockstep: a taken view is an operand of transform_strided or transform_rows");
    return false;
  } else if constexpr (compiles<reduction_in, Given>) {
    static_assert(Use::output, "lockstep: a reduction is an output, not an input");
    static_assert(!Use::output, "lockstep: the target of a reduction must be a pointer or a "
                                "contiguous iterator, or in a strided or batched call a view; for "
                                "a taken view there is atomic_add");
    return false;
  } else {
    constexpr family call = Use::call;
    static_assert(call != family::flat || Use::output,
                  "lockstep: an input must be a random-access iterator, position, scalar, packed "
                  "or random_bits");
    static_assert(
        call != family::flat || !Use::output,
        "lockstep: an output must be a random-access iterator, a reduction, packed or discard");
    static_assert(call != family::strided || Use::output,
                  "lockstep: a strided input must be a view, a strided mdspan, position, "
                  "coordinate, scalar, packed, random_bits, segments or per_segment");
    static_assert(call != family::strided || !Use::output,
                  "lockstep: a strided output must be a view, a strided mdspan, a reduction, "
                  "per_row, atomic_add, packed or discard");
    static_assert(call != family::batched || Use::output,
                  "lockstep: a batch input must be a host array of pointers, per_array, a view, "
                  "position or scalar");
    static_assert(
        call != family::batched || !Use::output,
        "lockstep: a batch output must be a host array of pointers, a reduction or discard");
    return false;
  }
}

template <class Given, class Use>
struct adopted : stl::bool_constant<detail::is_adopted<Given, Use>()> {};

/// The base of a call, which adds the arguments that only its family has, and a `run` that checks
/// the operands, plans and launches.
template <family Family, bool KeepsAddresses = false>
struct call_of {
  static constexpr family call = Family;
  static constexpr bool keeps_addresses = KeepsAddresses;
};

/// The operands of a call, or `rejected` after the first that it does not take.
LOCKSTEP_ANY_CALLEE
template <class Call, bool Guarded, bool OnHost, class... Inputs, class... Outputs, size_t... N,
          size_t... M>
LOCKSTEP_HOST_DEVICE auto adopt_all([[maybe_unused]] const stl::tuple<Inputs...>& inputs,
                                    [[maybe_unused]] const stl::tuple<Outputs...>& outputs,
                                    stl::index_sequence<N...>, stl::index_sequence<M...>) {
  using in = use<Call::call, false, Call::keeps_addresses, OnHost>;
  // Scattered stores do best with neighbouring threads on neighbouring items. Only a flat call can
  // afford that: its inputs are then staged, and it has no index to work out for each item.
  using out = use<Call::call, true, Guarded && Call::call == family::flat, OnHost>;
  if constexpr (stl::conjunction_v<adopted<Inputs, in>..., adopted<Outputs, out>...>) {
    using list =
        operands_of<sizeof...(N), operand_for<Inputs, in>..., operand_for<Outputs, out>...>;
    static_assert(
        !((stl::is_same_v<Inputs, random_bits> || ...) && (compiles<bundle_in, Outputs> || ...)),
        "lockstep: the elements of a bundled output would share their random_bits; leave it "
        "unbundled, or give each element an input of its own");
    return list{{kind_of<Inputs, in>::adopt(stl::get<N>(inputs))}...,
                {kind_of<Outputs, out>::adopt(stl::get<M>(outputs))}...};
  } else {
    return rejected{};
  }
}

inline namespace LOCKSTEP_PER_BUILD {

LOCKSTEP_ANY_CALLEE
template <bool Compact, class Call, class Executor, class Inputs, class Outputs, class Op>
LOCKSTEP_LAUNCHING status adopt_and_run([[maybe_unused]] const Call& call,
                                        [[maybe_unused]] Executor& executor, const Inputs& inputs,
                                        const Outputs& outputs, [[maybe_unused]] const Op& op) {
  if constexpr (is_a<compact, Op>) {
    return detail::adopt_and_run<true>(call, executor, inputs, outputs, op.op);
  } else if constexpr (Call::call == family::flat && (has_zip<Inputs> || has_zip<Outputs>)) {
    return detail::adopt_and_run<Compact>(
        call, executor, detail::unzip(inputs, indices_of<Inputs>()),
        detail::unzip(outputs, indices_of<Outputs>()),
        unzipped<Op, stl::bool_constant<Call::keeps_addresses>, Inputs, Outputs>{op});
  } else {
    [[maybe_unused]] auto operands = detail::adopt_all<Call, is_guarded<Op>, is_host<Executor>>(
        inputs, outputs, indices_of<Inputs>(), indices_of<Outputs>());
    if constexpr (stl::is_same_v<decltype(operands), rejected> ||
                  stl::is_same_v<Executor, rejected>) {
      return {};
    } else {
      fault_log faults;
      operands.report_to(faults);
      return faults.after(call.template run<Compact>(executor, operands, op));
    }
  }
}

/// Where every entry point leads. `name` is its own.
LOCKSTEP_ANY_CALLEE
template <class Call, class Inputs, class Outputs, class Op, class Where>
LOCKSTEP_LAUNCHING status run_call([[maybe_unused]] const char* name, const Call& call,
                                   const Inputs& inputs, const Outputs& outputs, const Op& op,
                                   Where& where) {
#if defined(LOCKSTEP_ENABLE_NVTX) && !defined(__CUDA_ARCH__)
  const profiler_range range(name);
#endif
  using kernels =
      stl::conditional_t<is_text<Op>, text_kernels<Call, Inputs, Outputs, Op>, ready_kernels>;
  auto executor = detail::executor_for(where, kernels::of(op));
  return detail::adopt_and_run<false>(call, executor, detail::as_tuple(inputs),
                                      detail::as_tuple(outputs), op);
}

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_CALL_FRONT_END_HPP
