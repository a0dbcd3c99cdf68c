// Asks a function which type it takes an argument as. It may be overloaded, or a template in its
// other parameters.
#ifndef LOCKSTEP_DETAIL_CORE_PARAMETERS_HPP
#define LOCKSTEP_DETAIL_CORE_PARAMETERS_HPP
#pragma once

#include "../base/basics.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// Converts to the types that pass the test, and to no other.
template <class Test>
struct probe {
  template <class T, stl::enable_if_t<Test::template passes<stl::remove_cv_t<T>>, int> = 0>
  LOCKSTEP_HOST_DEVICE operator T() const;
};

/// A test for `probe`.
template <class Wanted>
struct exactly {
  template <class T>
  static constexpr bool passes = stl::is_same_v<T, Wanted>;
};

struct no_type {
  template <class T>
  static constexpr bool passes = false;
};

/// Its member is valid if F's parameter between those arguments has a type of its own. One that is
/// deduced must not meet a probe: the function's body might be compiled with it. An op that
/// forwards its arguments has a specialisation.
template <class F>
struct with_blank {
  template <class... Before, class... After, class G = F>
  static LOCKSTEP_HOST_DEVICE auto call_with_blank(type_list<Before...>, type_list<After...>)
      -> decltype(static_cast<void>(stl::declval<G&>()(stl::declval<Before>()..., {},
                                                       stl::declval<After>()...)));
};

template <class F, class Before, class After>
using has_own_type = decltype(with_blank<F>::call_with_blank(Before{}, After{}));

/// Whether F takes argument number At as a type that passes the test.
template <class Test, class F, size_t At, class... Before, class Next, class... After>
LOCKSTEP_HOST_DEVICE constexpr bool takes_as(type_list<Next, After...>, type_list<Before...> = {}) {
  if constexpr (sizeof...(Before) < At) {
    return detail::takes_as<Test, F, At>(type_list<After...>{}, type_list<Before..., Next>{});
  } else if constexpr (compiles<has_own_type, F, type_list<Before...>, type_list<After...>>) {
    return compiles<call_result, F, Before..., probe<Test>, After...> &&
           !compiles<call_result, F, Before..., probe<no_type>, After...>;
  } else {
    return false;
  }
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_CORE_PARAMETERS_HPP
