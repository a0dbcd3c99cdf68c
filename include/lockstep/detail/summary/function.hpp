// How the functions of a call over rows get their arguments, straight or through `per_item`.
#ifndef LOCKSTEP_DETAIL_SUMMARY_FUNCTION_HPP
#define LOCKSTEP_DETAIL_SUMMARY_FUNCTION_HPP

#include "../../summaries.hpp"
#include "../arithmetic/rule.hpp"
#include "../core/invocation.hpp"
#include "../core/operand.hpp"
#include "../device/mover.hpp"

LOCKSTEP_CONVERSIONS_BEGIN
LOCKSTEP_BEGIN
namespace detail {

/// The arguments, with arrays that convert if F needs that.
template <class F, class... Arguments>
using taken_by = decltype(detail::arguments_for<F, Arguments...>());

template <class F, class... Taken>
LOCKSTEP_HOST_DEVICE call_result<F, Taken...> result_with(type_list<Taken...>);
template <class F, class... Arguments>
using result_of_call = decltype(detail::result_with<F>(taken_by<F, Arguments...>{}));

/// A result that refers to no argument.
template <class Result>
struct detached : type_is<plain<decltype(detail::detach(stl::declval<Result>()))>> {};
template <>
struct detached<void> : type_is<void> {};

template <bool OnDevice, class F, class Taken>
struct caller;

template <bool OnDevice, class F, class... Taken>
struct caller<OnDevice, F, type_list<Taken...>> {
  using result = typename detached<call_result<F, Taken...>>::type;

  LOCKSTEP_ANY_CALLEE
  static LOCKSTEP_EITHER_SIDE result call(F& f, Taken&&... arguments) {
    if constexpr (OnDevice) {
      static_cast<void>(&try_on_device<F, Taken...>);
    }
    if constexpr (stl::is_void_v<result>) {
      f(static_cast<Taken&&>(arguments)...);
    } else {
      return detail::detach(f(static_cast<Taken&&>(arguments)...));
    }
  }
};

template <bool OnDevice, class F, class... Arguments>
using caller_of = caller<OnDevice, F, taken_by<F, Arguments...>>;

/// A `per_item`, with zeros that no compiler knows. A value that has met one is rounded for good:
/// its last product can no longer be fused into a later sum, in one pass and not in another.
template <class F>
struct item_maker {
  F function;
  uint32_t zero;
  float negative_zero;

  static item_maker of(const per_item<F>& given) {
    const volatile uint32_t none = 0;
    const volatile float negative = -0.0F;
    return {given.function, none, negative};
  }

  /// A list of the items that replace these.
  LOCKSTEP_ANY_CALLEE
  template <bool OnDevice, class... Given>
  LOCKSTEP_EITHER_SIDE auto items(const Given&... given) {
    using call = caller_of<OnDevice, F, const Given&...>;
    using made = typename call::result;
    if constexpr (is_a<stl::tuple, made> || is_a<stl::pair, made>) {
      return split<OnDevice>(call::call(function, given...), indices_of<made>());
    } else {
      return list_of<0, made>{{settled<OnDevice>(call::call(function, given...))}};
    }
  }

private:
  LOCKSTEP_ANY_CALLEE
  template <bool OnDevice, class Made, size_t... At>
  LOCKSTEP_EITHER_SIDE auto split([[maybe_unused]] const Made& made,
                                  stl::index_sequence<At...>) const {
    return list_of<0, plain<stl::tuple_element_t<At, Made>>...>{
        {settled<OnDevice>(stl::get<At>(made))}...};
  }

  LOCKSTEP_ANY_CALLEE
  template <bool OnDevice, class T>
  LOCKSTEP_EITHER_SIDE T settled(const T& value) const {
    if constexpr (OnDevice && stl::is_same_v<T, float>) {
      return ptx::add(value, negative_zero); // free where it takes in that product
    } else if constexpr ((stl::is_scalar_v<T> && !is_real<T>) || !copies_as_bits<T>) {
      return value;
    } else {
      flagged<T> bits = flagged<T>::of(value);
      LOCKSTEP_UNROLL
      for (uint32_t& word : bits.words) {
        word ^= zero;
      }
      return bits.value();
    }
  }
};

template <size_t... At, class... Items>
LOCKSTEP_HOST_DEVICE type_list<const Items&...>
as_arguments(const slot_list<0, stl::index_sequence<At...>, Items...>&);

/// The types of the items after `Maker`, which may be `nothing`. Or `rejected`.
template <class Maker, class... Given>
LOCKSTEP_HOST_DEVICE constexpr auto items_after([[maybe_unused]] type_list<Given...> given) {
  if constexpr (stl::is_same_v<Maker, nothing>) {
    return given;
  } else if constexpr (!compiles<result_of_call, decltype(Maker::function), const Given&...>) {
    static_assert(!detail::check_read_only<decltype(Maker::function), Given...>(),
                  "lockstep: the function of per_item must take one argument for each input");
    return rejected{};
  } else {
    using made = plain<result_of_call<decltype(Maker::function), const Given&...>>;
    if constexpr (stl::is_void_v<made> || is_std_tuple<made>) {
      static_assert(sizeof(Maker) == 0, "lockstep: per_item must return a value, or several as a "
                                        "cuda::std::tuple or cuda::std::pair");
      return rejected{};
    } else {
      return decltype(detail::as_arguments(
          stl::declval<Maker&>().template items<false>(stl::declval<Given>()...))){};
    }
  }
}

template <bool OnDevice, class Maker, class F, class Given,
          class Items = decltype(detail::items_after<plain<Maker>>(Given{}))>
struct after_maker;

/// F as a function of the call's own items. Maker and F may be references.
template <bool OnDevice, class Maker, class F, class... Given, class... Items>
struct after_maker<OnDevice, Maker, F, type_list<Given...>, type_list<Items...>> {
  template <class... Results>
  using call = caller_of<OnDevice, plain<F>, Items..., const Results&...>;

  Maker maker;
  F f;

  LOCKSTEP_ANY_CALLEE
  template <class... Results>
  LOCKSTEP_EITHER_SIDE typename call<Results...>::result operator()(Given... given,
                                                                    const Results&... results) {
    return with(maker.template items<OnDevice>(given...), results...);
  }

private:
  LOCKSTEP_ANY_CALLEE
  template <size_t... At, class... Made, class... Results>
  LOCKSTEP_EITHER_SIDE typename call<Results...>::result
  with([[maybe_unused]] const slot_list<0, stl::index_sequence<At...>, Made...>& items,
       const Results&... results) {
    return call<Results...>::call(f, detail::at<At>(items)..., results...);
  }
};

/// Whether an op takes the call's own items in spite of `per_item`.
template <class Op>
inline constexpr bool skips_maker = false;

/// `f`, for items of the types Given. Maker is the program's, or `nothing` if its items are given.
/// Without Refers the result has copies, so that each of the CPU's threads can have its own.
LOCKSTEP_ANY_CALLEE
template <bool OnDevice, class Given, class Maker, bool Refers = OnDevice, class Program, class F>
LOCKSTEP_EITHER_SIDE decltype(auto) function_after([[maybe_unused]] Program& program, F& f) {
  if constexpr (stl::is_same_v<Maker, nothing> || skips_maker<F>) {
    return f;
  } else if constexpr (Refers) {
    return after_maker<OnDevice, Maker&, F&, Given>{program.maker, f};
  } else {
    return after_maker<OnDevice, Maker, F, Given>{program.maker, f};
  }
}

} // namespace detail
LOCKSTEP_END
LOCKSTEP_CONVERSIONS_END

#endif // LOCKSTEP_DETAIL_SUMMARY_FUNCTION_HPP
