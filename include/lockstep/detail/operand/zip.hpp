// A zip iterator. It is taken apart, so that each of its arrays gets its own wide accesses, and the
// op is wrapped to see it whole.
#ifndef LOCKSTEP_DETAIL_OPERAND_ZIP_HPP
#define LOCKSTEP_DETAIL_OPERAND_ZIP_HPP

#include "../call/invocation.hpp"
#include "subscript.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class It>
using thrust_zip_parts = decltype(stl::declval<const It&>().get_iterator_tuple());
template <class It>
using cuda_zip_parts = decltype(stl::declval<const It&>().__iterators());

template <class It>
using zip_itself = if_is<It, typename heir<It>::zip_iterator>;

/// Not a class that derives from a zip, which may give its items another meaning.
template <class It, bool = compiles<thrust_zip_parts, It> || compiles<cuda_zip_parts, It>>
inline constexpr bool is_zip = false;
template <class It>
inline constexpr bool is_zip<It, true> = compiles<zip_itself, It>;

/// A zip's iterators, or the tuple of one other operand.
LOCKSTEP_ANY_CALLEE
template <class It>
LOCKSTEP_HOST_DEVICE auto parts_of(const It& it) {
  if constexpr (!is_zip<It>) {
    return stl::tuple<It>{it};
  } else if constexpr (compiles<thrust_zip_parts, It>) {
    return it.get_iterator_tuple();
  } else {
    return it.__iterators();
  }
}

template <class It>
inline constexpr size_t part_count = tuple_size<decltype(detail::parts_of(stl::declval<It>()))>;

template <class Operands>
inline constexpr bool has_zip = false;
template <class... Its>
inline constexpr bool has_zip<stl::tuple<Its...>> = (is_zip<Its> || ...);

LOCKSTEP_ANY_CALLEE
template <class... Its, size_t... At>
LOCKSTEP_HOST_DEVICE auto unzip([[maybe_unused]] const stl::tuple<Its...>& operands,
                                stl::index_sequence<At...>) {
  return stl::tuple_cat(detail::parts_of(stl::get<At>(operands))...);
}

/// An op over zips, as an op over their parts. If KeepsAddresses is true_type, a zip's tuple holds
/// references. Outputs is void for a predicate.
template <class Op, class Side, class KeepsAddresses, class Inputs, class Outputs>
struct unzipped_op;

template <class Op, class Side, class KeepsAddresses, class... Inputs, class Outputs>
struct unzipped_op<Op, Side, KeepsAddresses, stl::tuple<Inputs...>, Outputs> {
  Op op;

  template <class... Parts>
  LOCKSTEP_EITHER_SIDE auto operator()(Parts&&... parts) {
    return call(stl::tie(parts...), stl::index_sequence_for<Inputs...>{});
  }

private:
  LOCKSTEP_ANY_CALLEE
  template <size_t First, class It, class Parts, size_t... J>
  static LOCKSTEP_EITHER_SIDE decltype(auto) argument(const Parts& parts,
                                                      stl::index_sequence<J...>) {
    if constexpr (!is_zip<It>) {
      return stl::get<First>(parts);
    } else if constexpr (KeepsAddresses::value || !compiles<stands_for_value, It>) {
      return stl::tie(stl::get<First + J>(parts)...);
    } else {
      return value_type_of<It>(stl::get<First + J>(parts)...);
    }
  }

  template <size_t Input, size_t... At>
  static constexpr size_t first_part = (0 + ... + (At < Input ? part_count<Inputs> : 0));

  LOCKSTEP_ANY_CALLEE
  template <class Parts, size_t... At>
  LOCKSTEP_EITHER_SIDE auto call([[maybe_unused]] const Parts& parts, stl::index_sequence<At...>) {
    // The result may refer to a zip's tuple, which lives as long as this call.
    return apply(static_cast<const Outputs*>(nullptr),
                 argument<first_part<At, At...>, Inputs>(
                     parts, stl::make_index_sequence<part_count<Inputs>>{})...);
  }

  LOCKSTEP_ANY_CALLEE
  template <class... Arguments>
  LOCKSTEP_EITHER_SIDE auto apply(const void* /*outputs*/, Arguments&&... arguments) {
    if constexpr (detail::check_predicate<Op, Arguments...>()) {
      return static_cast<bool>(Side::call(op, arguments...));
    } else {
      return rejected{};
    }
  }

  LOCKSTEP_ANY_CALLEE
  template <class... Its, class... Arguments>
  LOCKSTEP_EITHER_SIDE auto apply(const stl::tuple<Its...>* outputs,
                                  [[maybe_unused]] Arguments&&... arguments) {
    using targets = type_list<stl::conditional_t<true, sink, Its>...>; // parts are checked later
    if constexpr (!detail::check_op<Op>(type_list<Arguments...>{}, targets{})) {
      return rejected{};
    } else if constexpr (sizeof...(Its) == 0) {
      Side::call(op, static_cast<Arguments&&>(arguments)...);
    } else if constexpr (has_zip<Outputs>) {
      return spread(Side::call(op, static_cast<Arguments&&>(arguments)...), outputs,
                    indices_of<Outputs>());
    } else {
      return detail::detach(Side::call(op, static_cast<Arguments&&>(arguments)...));
    }
  }

  LOCKSTEP_ANY_CALLEE
  template <class Result, class... Its, size_t... At>
  static LOCKSTEP_EITHER_SIDE auto spread(Result&& result, const stl::tuple<Its...>* /*outputs*/,
                                          stl::index_sequence<At...>) {
    return stl::tuple_cat(
        values<Its>(detail::result_for<At, sizeof...(At) == 1>(static_cast<Result&&>(result)))...);
  }

  LOCKSTEP_ANY_CALLEE
  template <class It, class Value>
  static LOCKSTEP_EITHER_SIDE auto values([[maybe_unused]] Value&& value) {
    if constexpr (!is_zip<It>) {
      return stl::tuple<plain<Value>>{static_cast<Value&&>(value)};
    } else if constexpr (compiles<size_of_tuple, plain<Value>> &&
                         values_in<Value>() == int{part_count<It>}) {
      return lockstep::tuple_transform(by_value{}, static_cast<Value&&>(value));
    } else if constexpr (stl::is_convertible_v<Value, value_type_of<It>>) {
      return values<It>(static_cast<value_type_of<It>>(static_cast<Value&&>(value)));
    } else {
      static_assert(!is_zip<It>,
                    "lockstep: the result for a zip must have one value for each part");
      return values<It>(value_type_of<It>{});
    }
  }
};

LOCKSTEP_ANY_CALLEE
template <class Side, bool KeepsAddresses, class Inputs, class Outputs, class Op>
LOCKSTEP_HOST_DEVICE auto unzip_op(const Op& op) {
  using keeps = stl::bool_constant<KeepsAddresses>;
  if constexpr (is_guarded<Op>) {
    return guarded<unzipped_op<decltype(op.predicate), Side, keeps, Inputs, void>,
                   unzipped_op<decltype(op.op), Side, keeps, Inputs, Outputs>>{{op.predicate},
                                                                               {op.op}};
  } else {
    return unzipped_op<Op, Side, keeps, Inputs, Outputs>{op};
  }
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_ZIP_HPP
