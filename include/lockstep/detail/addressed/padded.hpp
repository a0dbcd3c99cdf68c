// `view.pad`: an input that reaches past the edges of a view, bundled or not.
#ifndef LOCKSTEP_DETAIL_ADDRESSED_PADDED_HPP
#define LOCKSTEP_DETAIL_ADDRESSED_PADDED_HPP

#include "../arithmetic/numbers.hpp"
#include "../core/operand.hpp"
#include "padded_mover.hpp"

LOCKSTEP_BEGIN
namespace detail {

/// A Count of 0 means that the elements are not bundled.
template <class T, int Pads, int Count>
struct padded_operand : operand_base {
  static constexpr int addressed_bytes = size_of<T>;
  static constexpr int bundle = Count;
  static constexpr int extra_tracks = Pads;
  static constexpr bool is_padded = true;
  static constexpr bool itemwise = true; // but for walks
  static constexpr bool binding_reads = false;

  padded_elements<T, Pads, larger(Count, 1)> elements;

  template <class Policy, int Slot, class Tile, int Edges>
  LOCKSTEP_DEVICE padded_mover<T, Pads, Count, Slot, Policy::edge_track(Slot, Edges), Tile,
                               Policy::packet_items>
  bind(const binding_site<Policy, Slot, Tile, Edges>& site) const {
    return {elements, site.tile};
  }

  /// nvcc refuses a host lambda in its place.
  struct listed {
    int64_t of[size_t{Pads}];
    LOCKSTEP_HOST_DEVICE int64_t operator()(int p) const { return of[p]; }
  };

  padded_operand on_host(host_site /*site*/) const { return *this; }
  template <class... Coordinates>
  auto at(int64_t offset, Coordinates... each) const {
    const auto element = [&](int tap) { return elements.element(tap, offset, listed{{each...}}); };
    if constexpr (Count == 0) {
      return element(0);
    } else {
      return detail::array_from<Count>(element);
    }
  }
};

/// Whether every run of a view starts and ends at a multiple of 4 bytes.
inline bool has_whole_words(const layout& view, uint64_t address, int size) {
  int64_t run = 1;
  uint64_t steps = 0;
  for (int axis = view.rank - 1; axis >= 0; --axis) {
    if (view.strides[axis] == run) {
      run *= view.extents[axis];
    } else if (view.extents[axis] > 1) {
      steps |= static_cast<uint64_t>(view.strides[axis]);
    }
  }
  return (address | (steps | static_cast<uint64_t>(run)) * static_cast<uint64_t>(size)) % 4 == 0;
}

template <class Given, int Pads, int Count, class T = stl::remove_const_t<Given>>
struct shaped_padded_operand : operand_base {
  using argument = const stl::conditional_t<Count == 0, T, stl::array<T, size_t{Count}>>&;
  static constexpr int addressed_bytes = size_of<T>;
  static constexpr int extra_tracks = Pads;

  const padded_view<Given, Pads>& tensor;
  const padded_bundle<Given, Pads, larger(Count, 1)>* bundled = nullptr;

  /// A source without elements is never touched.
  strided_facts facts() const {
    const padding& edges = tensor.edges;
    strided_facts own{detail::facts_of_memory(
                          edges.source.is_empty() ? reach::none : reach::elements, tensor.data),
                      &edges.tracks[0], &edges.source};
    own.start = static_cast<int64_t>(edges.origins[0]);
    own.is_padded = true;
    own.has_far_edges = edges.has_far_edges;
    own.bundled = Count > 0 ? &bundled->elements : nullptr;
    own.bundle = Count;
    return own;
  }
  strided_facts extra_facts(int p) const { return {{reach::edges}, &tensor.edges.tracks[p + 1]}; }

  padded_operand<T, Pads, Count> placed(placement place) const {
    padded_operand<T, Pads, Count> result{};
    auto& own = result.elements;
    const uint64_t* const origins = tensor.edges.origins;
    const uint64_t address = detail::address_of(tensor.data);
    own.has_whole_words =
        alignof(T) < 4 && has_whole_words(tensor.edges.source, address, size_of<T>);
    for (int tap = 0; tap < larger(Count, 1); ++tap) {
      const int64_t offset = place.origin + (Count > 0 ? bundled->elements.offsets[tap] : 0);
      own.firsts[tap] = reinterpret_cast<const T*>(
          address + (origins[0] + static_cast<uint64_t>(offset)) * sizeof(T));
      for (int p = 0; p < Pads; ++p) {
        const int64_t first = static_cast<int64_t>(origins[p + 1]) + place.extras[p] +
                              (Count > 0 ? bundled->shifts[p][tap] : 0);
        own.coordinates[tap][p] = first;
        own.insides[tap][p] = {detail::saturate<int>(-first),
                               detail::saturate<int>(tensor.edges.rules[p].extent - first)};
      }
    }
    for (int p = 0; p < Pads; ++p) {
      own.rules[p] = tensor.edges.rules[p];
      ::memcpy(own.values[p], tensor.values[p], sizeof(T));
    }
    return result;
  }
};

template <class T, int Pads, int Count, class... Parts>
auto adopt_padded([[maybe_unused]] const Parts&... parts) {
  if constexpr (travels_as_bytes<T>) {
    return shaped_padded_operand<T, Pads, Count>{{}, parts...};
  } else {
    static_assert(sizeof(T) == 0,
                  "lockstep: the elements of a padded view must be trivially copyable, not "
                  "volatile, of at most 64 bytes and aligned to at most 16");
    return rejected{};
  }
}

template <class Use>
using if_strided_input = stl::enable_if_t<Use::call == family::strided && !Use::output>;

template <class T, int Pads, class Use>
struct kind_of<padded_view<T, Pads>, Use, if_strided_input<Use>> {
  static auto adopt(const padded_view<T, Pads>& given) {
    return detail::adopt_padded<T, Pads, 0>(given);
  }
};

template <class T, int Pads, int Count, class Use>
struct kind_of<padded_bundle<T, Pads, Count>, Use, if_strided_input<Use>> {
  static auto adopt(const padded_bundle<T, Pads, Count>& given) {
    return detail::adopt_padded<T, Pads, Count>(given.items, &given);
  }
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_ADDRESSED_PADDED_HPP
