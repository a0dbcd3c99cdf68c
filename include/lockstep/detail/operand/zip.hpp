// A zip iterator. It is taken apart, so that each of its arrays gets its own wide accesses, and the
// op still sees it whole.
#ifndef LOCKSTEP_DETAIL_OPERAND_ZIP_HPP
#define LOCKSTEP_DETAIL_OPERAND_ZIP_HPP

#include "../core/invocation.hpp"
#include "../core/subscript.hpp"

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

/// An op that takes these inputs and outputs, in a call over their parts. If KeepsAddresses is
/// true_type, a zip's tuple holds references.
template <class Op, class KeepsAddresses, class Inputs, class Outputs>
struct unzipped {
  Op op;
};

template <class Op, class... Rest>
inline constexpr bool is_guarded<unzipped<Op, Rest...>> = is_guarded<Op>;

/// What a zip's result is checked against. Its parts are checked one by one.
template <size_t Parts>
struct zip_target {
  template <class Value, stl::enable_if_t<values_in<Value>() == int{Parts}, int> = 0>
  void operator=(Value && value) const; // NOLINT(misc-unconventional-assign-operator)
};

/// Where each operand's parts start, and which operand a part belongs to.
template <class... Its>
struct part_numbers {
  static LOCKSTEP_HOST_DEVICE constexpr size_t first(size_t operand) {
    const size_t counts[] = {part_count<Its>..., 0};
    return operand == 0 ? 0 : counts[operand - 1] + first(operand - 1);
  }
  static LOCKSTEP_HOST_DEVICE constexpr size_t owner(size_t part, size_t from = 0) {
    return part < first(from + 1) ? from : owner(part, from + 1);
  }
};

template <bool OnDevice, class Op, class KeepsAddresses, class... Inputs, class... Outputs,
          class... Parts, class... Targets>
struct invocation<OnDevice,
                  unzipped<Op, KeepsAddresses, stl::tuple<Inputs...>, stl::tuple<Outputs...>>,
                  type_list<Parts...>, type_list<Targets...>> {
  using in = part_numbers<Inputs...>;
  using out = part_numbers<Outputs...>;
  template <size_t At>
  using output = stl::tuple_element_t<At, stl::tuple<Outputs...>>;

  LOCKSTEP_ANY_CALLEE
  template <class It, size_t First, size_t... J>
  static LOCKSTEP_EITHER_SIDE decltype(auto) argument(stl::tuple<Parts&&...>&& parts,
                                                      stl::index_sequence<J...>) {
    if constexpr (!is_zip<It>) {
      return stl::get<First>(stl::move(parts));
    } else if constexpr (KeepsAddresses::value || !compiles<stands_for_value, It>) {
      return stl::tie(stl::get<First + J>(parts)...);
    } else {
      return typename read_only<value_type_of<It>>::type(stl::get<First + J>(parts)...);
    }
  }

  template <class It, size_t First,
            class Built = decltype(argument<It, First>(stl::declval<stl::tuple<Parts&&...>>(),
                                                       stl::make_index_sequence<part_count<It>>{}))>
  using argument_type = stl::conditional_t<is_zip<It>, const Built&, Built>;

  template <size_t... N, size_t... M>
  static invocation<
      OnDevice, Op, type_list<argument_type<Inputs, in::first(N)>...>,
      type_list<stl::conditional_t<is_zip<Outputs>, zip_target<part_count<Outputs>>,
                                   stl::tuple_element_t<out::first(M), stl::tuple<Targets...>>>...>>
      whole_for(stl::index_sequence<N...>, stl::index_sequence<M...>);
  using whole = decltype(whole_for(stl::index_sequence_for<Inputs...>{},
                                   stl::index_sequence_for<Outputs...>{}));

  template <size_t At, class Wrapped, size_t M = out::owner(At)>
  static LOCKSTEP_HOST_DEVICE auto part(Wrapped* op)
      -> decltype(detail::result_for<At - out::first(M), !is_zip<output<M>>>(
          whole::template part<M>(stl::declval<Op*>())));

  template <size_t... At>
  static LOCKSTEP_HOST_DEVICE constexpr bool check(stl::index_sequence<At...>) {
    if constexpr (whole::valid) {
      return (detail::check_result<decltype(part<At>(stl::declval<Op*>())), Targets>() && ...);
    } else {
      return false;
    }
  }
  static constexpr bool valid = check(stl::index_sequence_for<Targets...>{});

  template <class Put>
  struct spreading {
    const Put& put;

    template <size_t M, class Value>
    LOCKSTEP_EITHER_SIDE void operator()(index_constant<M> /*output*/, Value&& value) const {
      spread<M>(static_cast<Value&&>(value), stl::make_index_sequence<part_count<output<M>>>{});
    }

    LOCKSTEP_ANY_CALLEE
    template <size_t M, class Value, size_t... J>
    LOCKSTEP_EITHER_SIDE void spread(Value&& value, stl::index_sequence<J...>) const {
      (put(index_constant<out::first(M) + J>{},
           detail::result_for<J, !is_zip<output<M>>>(static_cast<Value&&>(value))),
       ...);
    }
  };

  template <class Wrapped, class Put>
  static LOCKSTEP_EITHER_SIDE void apply(Wrapped& wrapped, const Put& put, Parts&&... parts) {
    apply_whole(wrapped.op, put, stl::forward_as_tuple(static_cast<Parts&&>(parts)...),
                stl::index_sequence_for<Inputs...>{});
  }

  /// A zip's tuple lives until the results are assigned, for they may refer to it.
  LOCKSTEP_ANY_CALLEE
  template <class Put, size_t... N>
  static LOCKSTEP_EITHER_SIDE void apply_whole(Op& op, const Put& put,
                                               [[maybe_unused]] stl::tuple<Parts&&...>&& parts,
                                               stl::index_sequence<N...>) {
    whole::apply(op, spreading<Put>{put},
                 argument<Inputs, in::first(N)>(stl::move(parts),
                                                stl::make_index_sequence<part_count<Inputs>>{})...);
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_ZIP_HPP
