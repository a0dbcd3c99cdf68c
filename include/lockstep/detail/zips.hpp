// Takes zip iterators apart, so that each of their arrays gets its own wide accesses, and puts the
// op's arguments together again.
#ifndef LOCKSTEP_DETAIL_ZIPS_HPP
#define LOCKSTEP_DETAIL_ZIPS_HPP

#include "results.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class It>
using thrust_zip_parts = plain<decltype(stl::declval<const It&>().get_iterator_tuple())>;
template <class It>
using cuda_zip_parts = plain<decltype(stl::declval<const It&>().__iterators())>;

template <class It>
inline constexpr bool is_zip = compiles<thrust_zip_parts, It> || compiles<cuda_zip_parts, It>;

/// A zip's iterators, or the tuple of one other operand.
LOCKSTEP_ANY_CALLEE
template <class It>
LOCKSTEP_HOST_DEVICE auto parts_of(const It& it) {
  if constexpr (compiles<thrust_zip_parts, It>) {
    return it.get_iterator_tuple();
  } else if constexpr (compiles<cuda_zip_parts, It>) {
    return it.__iterators();
  } else {
    return stl::tuple<It>{it};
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

/// An op over zips, as an op over their parts. With KeepAddresses, a zip's tuple holds references.
/// Outputs is void for a predicate.
template <class Op, class Inputs, class Outputs, bool KeepAddresses>
struct unzipped_op;

template <class Op, class... Inputs, class Outputs, bool KeepAddresses>
struct unzipped_op<Op, stl::tuple<Inputs...>, Outputs, KeepAddresses> {
  Op op;

  template <class... Parts>
  LOCKSTEP_DEVICE auto operator()(Parts&&... parts) {
    return call(stl::tie(parts...), stl::index_sequence_for<Inputs...>{});
  }

private:
  template <size_t First, bool Zip, class Parts, size_t... J>
  static LOCKSTEP_DEVICE decltype(auto) argument(const Parts& parts, stl::index_sequence<J...>) {
    if constexpr (!Zip) {
      return stl::get<First>(parts);
    } else if constexpr (KeepAddresses) {
      return stl::tie(stl::get<First + J>(parts)...);
    } else {
      return stl::make_tuple(stl::get<First + J>(parts)...);
    }
  }

  template <size_t Input, size_t... At>
  static constexpr size_t first_part = (0 + ... + (At < Input ? part_count<Inputs> : 0));

  template <class Parts, size_t... At>
  LOCKSTEP_DEVICE auto call([[maybe_unused]] const Parts& parts, stl::index_sequence<At...>) {
    // The result may refer to a zip's tuple, which lives as long as this call.
    return apply(argument<first_part<At, At...>, is_zip<Inputs>>(
        parts, stl::make_index_sequence<part_count<Inputs>>{})...);
  }

  template <class... Arguments>
  LOCKSTEP_DEVICE auto apply(Arguments&&... arguments) {
    if constexpr (stl::is_void_v<call_result<Op, Arguments...>>) {
      op(static_cast<Arguments&&>(arguments)...);
    } else {
      return finish(op(static_cast<Arguments&&>(arguments)...));
    }
  }

  template <class Result>
  static LOCKSTEP_DEVICE auto finish(Result&& result) {
    if constexpr (has_zip<Outputs>) {
      return spread(result, static_cast<const Outputs*>(nullptr), indices_of<Outputs>());
    } else {
      return detail::detach(static_cast<Result&&>(result));
    }
  }

  template <class Result, class... Its, size_t... At>
  static LOCKSTEP_DEVICE auto spread(Result& result, const stl::tuple<Its...>* /*outputs*/,
                                     stl::index_sequence<At...>) {
    return stl::tuple_cat(
        values<is_zip<Its>>(detail::result_for<At, sizeof...(At) == 1>(result))...);
  }

  template <bool Zip, class Value>
  static LOCKSTEP_DEVICE auto values(const Value& value) {
    if constexpr (Zip) {
      return lockstep::tuple_transform(by_value{}, value);
    } else {
      return stl::make_tuple(value);
    }
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ZIPS_HPP
