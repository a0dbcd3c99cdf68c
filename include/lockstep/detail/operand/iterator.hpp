// A random-access iterator whose elements are not known to be contiguous.
#ifndef LOCKSTEP_DETAIL_OPERAND_ITERATOR_HPP
#define LOCKSTEP_DETAIL_OPERAND_ITERATOR_HPP

#include "../device/mover.hpp"
#include "array.hpp"
#include "zip.hpp"

LOCKSTEP_BEGIN
namespace detail {

// These know the adaptors of the standard library, of Thrust and of CCCL without their headers.
template <class It>
using reversing = if_is<It, typename heir<It>::reverse_iterator>;
template <class It>
using moving = if_is<It, typename heir<It>::move_iterator>;
/// One that yields references may pick a part of each element.
template <class It>
using transforming = stl::enable_if_t<!stl::is_reference_v<subscript_of<It>>,
                                      if_is<It, typename heir<It>::transform_iterator>>;
template <class It>
using transforming_output = if_is<It, typename heir<It>::transform_output_iterator>;
template <class It>
using base_of = decltype(stl::declval<const It&>().base());

template <class It>
LOCKSTEP_HOST_DEVICE constexpr bool is_adaptor() {
  if constexpr (compiles<base_of, It>) {
    return compiles<reversing, It> || compiles<moving, It> || compiles<transforming, It> ||
           compiles<transforming_output, It>;
  } else {
    return false;
  }
}

/// The arrays behind adaptors that have one element of each for each item.
struct arrays_behind {
  /// At least one, which may be no memory. A zip has one for each part.
  LOCKSTEP_ANY_CALLEE
  template <class It>
  static LOCKSTEP_HOST_DEVICE auto of([[maybe_unused]] const It& it) {
    if constexpr (is_zip<It>) {
      return of_each(detail::parts_of(it), stl::make_index_sequence<part_count<It>>{});
    } else if constexpr (is_contiguous<It>) {
      return stl::array<operand_facts, 1>{
          detail::facts_of_memory(reach::adapted, detail::unwrap(it))};
    } else if constexpr (detail::is_adaptor<It>()) {
      auto all = of(it.base());
      for (operand_facts& facts : all) {
        facts.start = compiles<reversing, It> ? -1 - facts.start : facts.start;
      }
      return all;
    } else {
      return stl::array<operand_facts, 1>{};
    }
  }

  template <class Parts, size_t... At>
  static LOCKSTEP_HOST_DEVICE stl::array<operand_facts, sizeof...(At)>
  of_each(const Parts& parts, stl::index_sequence<At...>) {
    return {of(stl::get<At>(parts)).front()...};
  }
};

/// The size of the elements in memory that an iterator yields, or that an adaptor starts from.
template <class It>
LOCKSTEP_HOST_DEVICE constexpr int bytes_behind() {
  if constexpr (detail::is_adaptor<It>()) {
    return detail::bytes_behind<plain<base_of<It>>>();
  } else {
    using seen = decltype(detail::see_through(stl::declval<subscript_of<It>>()));
    return stl::is_lvalue_reference_v<seen> ? smaller(size_of<plain<seen>>, 64) : 0;
  }
}

/// Tells the compiler that the array behind adaptors has aligned packets of V elements. It can then
/// join their loads. An adaptor's function still gets each element where it lies.
template <int V, class It>
LOCKSTEP_DEVICE void assume_aligned([[maybe_unused]] const It& it) {
  if constexpr (is_contiguous<It>) {
    constexpr int size = size_of<stl::remove_pointer_t<decltype(detail::unwrap(it))>>;
    // The way to another class's address may be code for the host alone.
    if constexpr (size <= 16 && (stl::is_pointer_v<It> || !stl::is_reference_v<subscript_of<It>>)) {
      ptx::assume(
          (detail::address_of(detail::unwrap(it)) & uintptr_t{access_width(V * size) - 1}) == 0);
    }
  } else if constexpr (detail::is_adaptor<It>()) {
    detail::assume_aligned<V>(it.base());
  }
}

/// Reads small plain values with the arrays' packets, ahead of any store.
template <class Source, class T, bool Aligned>
struct gathering_mover : packing_mover<T> {
  Source source;

  template <int V, class Spot>
  LOCKSTEP_DEVICE void load(packet<T, V>& items, const Spot& spot) {
    if (source.track.template is_run<V>(spot)) { // so that the addresses differ by constants
      const int64_t first = source.track.base() + source.track.of(spot);
      if constexpr (Aligned && V > 1) {
        ptx::assume((first & (V - 1)) == 0);
        detail::assume_aligned<V>(source.iterator);
      }
      LOCKSTEP_UNROLL
      for (int j = 0; j < V; ++j) {
        items.put(j, source.at(first + j));
      }
      return;
    }
    typename Source::template held<V> places;
    source.template finish<V>(places, spot);
    LOCKSTEP_UNROLL
    for (int j = 0; j < V; ++j) {
      items.put(j, source.get(places, spot, j));
    }
  }
};

template <class It, bool Itemwise>
struct iterator_operand : operand_base {
  using argument = typename argument_for<It>::type;
  static constexpr bool itemwise = Itemwise;
  static constexpr int fetched_bytes = Itemwise ? 0 : detail::bytes_behind<It>();
  static constexpr bool binding_reads = false;
  static constexpr int extra_tracks =
      int{tuple_size<decltype(arrays_behind::of(stl::declval<It>()))>} - 1;

  It iterator;

  LOCKSTEP_HOST_DEVICE operand_facts facts() const { return arrays_behind::of(iterator).front(); }
  LOCKSTEP_HOST_DEVICE operand_facts extra_facts(int k) const {
    return arrays_behind::of(iterator).data()[k + 1];
  }

  template <class Site>
  LOCKSTEP_DEVICE auto bind(const Site& site) const {
    using T = plain<argument>;
    if constexpr (!Itemwise && travels_as_bytes<T> && sizeof(T) * Site::packet_items <= 64) {
      using source = decltype(site.template subscript<T>(iterator));
      return gathering_mover<source, T, Site::aligned>{{}, site.template subscript<T>(iterator)};
    } else {
      return site.template subscript<argument>(iterator);
    }
  }

  It on_host(host_site /*site*/) const { return iterator; }
};

template <class It, class Use>
using iterator_for = iterator_operand<It, Use::output || Use::by_reference>;

template <class It, class Use>
struct kind_of<
    It, Use, stl::enable_if_t<Use::call == family::flat && is_iterator<It> && !is_contiguous<It>>> {
  LOCKSTEP_ANY_CALLEE
  static LOCKSTEP_HOST_DEVICE iterator_for<It, Use> adopt(const It& it) { return {{}, it}; }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_OPERAND_ITERATOR_HPP
