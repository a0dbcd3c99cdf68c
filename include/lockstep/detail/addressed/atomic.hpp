// `atomic_add`: an output whose results are added to their elements.
#ifndef LOCKSTEP_DETAIL_ADDRESSED_ATOMIC_HPP
#define LOCKSTEP_DETAIL_ADDRESSED_ATOMIC_HPP

#include "../device/meeting.hpp"
#include "../operand/shaped_total.hpp"
#include "../shape/box.hpp"
#include "taken.hpp"

LOCKSTEP_BEGIN
namespace detail {

template <class Number>
inline constexpr bool adds_in_vectors = is_half<Number> || stl::is_same_v<Number, float>;

template <class T>
inline constexpr bool adds_atomically =
    adds_in_vectors<T> || is_pair<T> || stl::is_same_v<T, float4> || stl::is_same_v<T, double> ||
    (stl::is_integral_v<T> && (sizeof(T) == 4 || sizeof(T) == 8));

template <class Number>
LOCKSTEP_EITHER_SIDE void add_number(Number* to, summed_as<Number> value) {
  using word =
      stl::conditional_t<sizeof(Number) == 2, unsigned short,
                         stl::conditional_t<sizeof(Number) == 4, unsigned, unsigned long long>>;
#ifdef __CUDA_ARCH__
  if constexpr (!is_half<Number>) {
    using native = stl::conditional_t<stl::is_integral_v<Number>, word, Number>;
    atomicAdd(reinterpret_cast<native*>(to), static_cast<native>(value));
  } else
#endif
  {
    detail::change_atomically(reinterpret_cast<word*>(to), [value](word bits) {
      Number own{};
      ::memcpy(static_cast<void*>(&own), &bits, sizeof bits);
      own = detail::convert<Number>(plus{}(detail::convert<summed_as<Number>>(own), value));
      ::memcpy(&bits, &own, sizeof bits);
      return bits;
    });
  }
}

/// Adds an element's numbers one by one.
template <class T>
LOCKSTEP_EITHER_SIDE void add_element(T* to, const T& value) {
  using Number = number_in<T>;
  LOCKSTEP_UNROLL
  for (int k = 0; k < size_of<T> / size_of<Number>; ++k) {
    Number part{};
    ::memcpy(static_cast<void*>(&part), reinterpret_cast<const char*>(&value) + k * size_of<Number>,
             sizeof part);
    detail::add_number(reinterpret_cast<Number*>(to) + k, detail::convert<summed_as<Number>>(part));
  }
}

/// What a result is assigned to on the CPU.
template <class T>
struct added_to {
  T* element;

  template <class Value, stl::enable_if_t<stl::is_assignable_v<T&, Value>, int> = 0>
  void operator=(Value&& value) const { // NOLINT(misc-unconventional-assign-operator): a proxy
    static_cast<void>(added_in<T>::template admits<Value>());
    T own{};
    detail::assign(own, static_cast<Value&&>(value));
    if (element != nullptr) {
      detail::add_element(element, own);
    }
  }
};

template <class T>
inline constexpr bool stands_alone<added_to<T>> = true;

/// The steps of a block for lone 16-bit numbers.
template <class T>
struct pending_mover : packing_mover<T> {
  bool owns_all; // then no number is alone in its word

  template <class Group>
  LOCKSTEP_DEVICE void arrange(Group& group) const {
    if (!owns_all) {
      pending_sums<T>::clear(group);
    }
  }

  template <class Group>
  LOCKSTEP_DEVICE void flush(Group& group, bool /*stored*/) const {
    if (!owns_all) {
      pending_sums<T>::drain(group, [](T* to, float sum) { detail::add_number(to, sum); });
    }
  }
};

template <class Finder, class T = typename Finder::T,
          class Base = finding_mover<
              Finder, stl::conditional_t<is_half<T>, pending_mover<T>, packing_mover<T>>>>
struct adding_mover : Base {
  using Number = number_in<T>;
  using Base::finder;
  owned_words owned;

  template <class Value>
  static constexpr bool packs = added_in<T>::template admits<Value>();
  static constexpr bool stores_some = true;

  /// Names the type.
  template <class Spot>
  LOCKSTEP_DEVICE T& element(const Spot& spot, int j) const;

  template <class Group>
  LOCKSTEP_DEVICE void prefetch(Group& group) const {
    finder.prefetch_indices(group);
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void store(const packet<T, V>& items, const Spot& spot) const {
    store_some(items, spot, (1U << V) - 1);
  }

  template <int V, class Spot>
  LOCKSTEP_DEVICE void store_some(const packet<T, V>& items, const Spot& spot,
                                  uint32_t chosen) const {
    finder.template visit<V, packet<T, V>::wide>(
        spot, chosen, [&](T* first) { add(first, items); },
        [&](int j, T* own) { add_one(own, items.get(j)); });
  }

private:
  template <int V>
  static LOCKSTEP_DEVICE void add(T* to, const packet<T, V>& items) {
    constexpr int words = packet<T, V>::wide / 4;
    LOCKSTEP_UNROLL
    for (int j = 0; j < V; j += larger(4 * words / size_of<T>, 1)) {
      if constexpr (adds_in_vectors<Number> && words > 0) {
        constexpr ptx::real kind = stl::is_same_v<Number, float>    ? ptx::real::f32
                                   : stl::is_same_v<Number, __half> ? ptx::real::f16
                                                                    : ptx::real::bf16;
        if (ptx::add_at_once<kind, words>(to + j, items.words + j * size_of<T> / 4)) {
          continue;
        }
      }
      LOCKSTEP_UNROLL
      for (int k = j; k < j + larger(4 * words / size_of<T>, 1); ++k) {
        detail::add_element(to + k, items.get(k));
      }
    }
  }

  /// GPUs add two 16-bit numbers at once, but one in a loop that swaps its whole word. Adding -0
  /// changes no number, but may change the bits of what is none.
  LOCKSTEP_DEVICE void add_one(T* to, const T& value) const {
    packet<T, 1> one;
    one.put(0, value);
    if constexpr (sizeof(T) == 2) {
      if (this->owns_all || owned.has(to)) {
        const uintptr_t address = detail::address_of(to);
        packet<T, 2> pair;
        pair.words[0] =
            (address & 2) != 0 ? one.words[0] << 16 | 0x8000 : one.words[0] | 0x8000'0000;
        add(reinterpret_cast<T*>(address & ~uintptr_t{3}), pair);
        return;
      }
      if (pending_sums<T>::add(to, detail::convert<float>(value))) {
        return;
      }
    }
    add(to, one);
  }
};

template <class Elements, class T = typename Elements::element>
struct adding_operand : operand_base {
  static constexpr int addressed_bytes = size_of<T>;
  static constexpr int extra_tracks = Elements::has_indices ? 1 : 0;
  /// Without vectors, neighbouring threads had best take neighbouring elements.
  static constexpr bool itemwise = !adds_in_vectors<number_in<T>>;
  static constexpr bool binding_reads = false;

  Elements elements;
  owned_words owned;
  bool owns_all;

  template <class Site>
  LOCKSTEP_DEVICE adding_mover<element_finder<Elements, Site>> bind(const Site& site) const {
    if constexpr (is_half<T>) {
      return {{{{}, owns_all}, {elements, site}}, owned};
    } else {
      return {{{}, {elements, site}}, owned};
    }
  }

  adding_operand on_host(host_site /*site*/) const { return *this; }
  added_to<T> at(int64_t offset, int64_t j) const { return {elements.at(offset, j)}; }
  added_to<T> operator[](int64_t offset) const { return at(offset, 0); }
};

/// The words of a view's first run without a gap.
inline owned_words first_run_of(const layout& view, const operand_facts& operand) {
  box<1> run = box_of(view);
  run.simplify(0);
  const uint64_t first = operand.address + static_cast<uint64_t>(run.origins[0] * operand.size);
  const int64_t length = run.strides[0][0] == 1 ? run.extents[0] : 0;
  return owned_words::within(first, first + static_cast<uint64_t>(length * operand.size));
}

/// Target is the operand of a view or a taken view.
template <class Target, class T>
struct shaped_adding_operand : operand_base {
  static constexpr int addressed_bytes = size_of<T>;
  static constexpr int extra_tracks = Target::extra_tracks;
  Target target;
  owned_words owned{};
  bool owns_all = false;

  strided_facts facts() const {
    strided_facts own = target.facts();
    own.carried = false;
    own.adds = true;
    return own;
  }
  strided_facts extra_facts(int k) const { return target.extra_facts(k); }
  void report_to(const fault_site& site) { target.report_to(site); }

  void set_count(int64_t items) {
    if (const strided_facts own = facts(); sizeof(T) == 2 && items > 0) {
      const layout& view = own.source != nullptr ? *own.source : *own.shape;
      owned = first_run_of(view, own);
      owns_all = owned.end - owned.begin == static_cast<uint64_t>(view.count()) * sizeof(T);
    }
  }

  auto placed(placement place) const {
    if constexpr (extra_tracks > 0) {
      return adding_operand<decltype(target.elements(place))>{
          {}, target.elements(place), owned, owns_all};
    } else {
      return adding_operand<plain_elements<T>>{{}, {target.placed(place).data}, owned, owns_all};
    }
  }
};

template <class T, class Target, class Use>
auto adopt_adding([[maybe_unused]] const Target& target) {
  if constexpr (stl::is_const_v<T> || stl::is_volatile_v<T>) {
    static_assert(sizeof(T) == 0, "lockstep: the target of atomic_add is const or volatile");
    return rejected{};
  } else if constexpr (!adds_atomically<T>) {
    static_assert(sizeof(T) == 0,
                  "lockstep: atomic_add needs integers of 32 or 64 bits, float, double, float2, "
                  "float4, or CUDA's 16-bit floats or their pairs");
    return rejected{};
  } else {
    return shaped_adding_operand<operand_for<Target, Use>, T>{{},
                                                              kind_of<Target, Use>::adopt(target)};
  }
}

template <class View, class Use>
struct kind_of<
    atomic_add<View>, Use,
    stl::enable_if_t<Use::call == family::strided && Use::output && compiles<plain_tensor, View>>> {
  static auto adopt(const atomic_add<View>& given) {
    return detail::adopt_adding<stl::remove_pointer_t<plain_tensor<View>>, View, Use>(given.target);
  }
};

template <class T, class Index, bool Paged, class Use>
struct kind_of<atomic_add<taken_view<T, Index, Paged>>, Use,
               stl::enable_if_t<Use::call == family::strided && Use::output>> {
  static auto adopt(const atomic_add<taken_view<T, Index, Paged>>& given) {
    return detail::adopt_adding<T, taken_view<T, Index, Paged>, Use>(given.target);
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ADDRESSED_ATOMIC_HPP
