// Puts into words how the bytes of one array would travel, as its tile map has it.
#ifndef LOCKSTEP_DETAIL_LISTING_TRAVEL_HPP
#define LOCKSTEP_DETAIL_LISTING_TRAVEL_HPP

#include "../across/map.hpp"
#include "../batch/map.hpp"
#include "../fold/map.hpp"
#include "../fold/walk.hpp"
#include "../patch/map.hpp"
#include "../row_walk/tile.hpp"
#include "../rows/map.hpp"
#include "../segment/map.hpp"
#include "../walk/tile.hpp"

#include <string>

LOCKSTEP_BEGIN
namespace detail {

struct traveller {
  route path;
  int packet_items;
  int slot;
  bool is_input;
  int size;
  uint64_t address = 0;

  [[nodiscard]] int width() const { return access_width(packet_items * size); }

  [[nodiscard]] std::string whole() const {
    return packet_items == 1 ? singly() : std::to_string(width()) + "-byte accesses";
  }
  [[nodiscard]] std::string at_best() const {
    return packet_items == 1 ? singly() : whole() + " where aligned, else narrower";
  }
  static std::string singly() { return "element by element"; }
  static std::string repeated() { return "one element repeats along each row"; }
  static std::string staged() { return "through shared memory"; }
};

template <class Count>
std::string travel_of(const traveller& array, const flat_map<Count>& /*map*/) {
  return array.path == route::staged    ? traveller::staged()
         : array.path != route::shifted ? array.whole()
         : array.is_input               ? array.whole() + ", two for each packet"
                                        : array.at_best();
}

template <class Table>
std::string travel_of(const traveller& array, const batch_map<Table>& /*map*/) {
  return array.path == route::staged ? traveller::staged() : array.at_best();
}

template <int K>
std::string travel_of(const traveller& array, const linear_map<K>& map) {
  const auto& axes = map.table.axes;
  const auto items = static_cast<uint32_t>(array.packet_items);
  const bool dense = map.dense[array.slot];
  if (const uint32_t step = axes[0].step.of[array.slot];
      !map.has_packets || (!dense && step != 1)) {
    return map.has_packets && step == 0 ? traveller::repeated() : traveller::singly();
  }
  const auto width = static_cast<uint32_t>(array.width());
  bool aligned = array.address % width == 0 && (dense || axes[0].extent.divisor() % items == 0);
  for (int axis = 1; axis < map.table.rank && !dense; ++axis) {
    aligned =
        aligned && axes[axis].step.of[array.slot] * static_cast<uint32_t>(array.size) % width == 0;
  }
  return aligned ? array.whole() : array.at_best();
}

template <int K, class Offset>
std::string travel_of(const traveller& array, const walk_map<K, Offset>& map) {
  const spacing way = array.packet_items > 1 ? map.spacings[array.slot] : spacing::whole;
  return way == spacing::repeated       ? traveller::repeated()
         : way == spacing::kept_stepped ? traveller::singly()
                                        : array.whole();
}

template <int K>
std::string travel_of(const traveller& array, const fold_map<K>& map) {
  if (array.path != route::regular_folds) {
    return detail::travel_of(array, map.items);
  }
  return map.items.table.axes[0].step.of[array.slot] == 0 ? traveller::repeated() : array.whole();
}

template <int K>
std::string travel_of(const traveller& array, const fold_walk_map<K>& map) {
  return map.item_steps.of[array.slot] == 0 ? traveller::repeated() : array.whole();
}

template <int K, class Offset>
std::string travel_of(const traveller& array, const segment_map<K, Offset>& map) {
  if (array.path != route::scanned_segments) {
    return array.packet_items > 1 && map.column_axes.axes[0].step.of[array.slot] == 0
               ? traveller::repeated()
               : array.whole();
  }
  return map.item_steps.of[array.slot] == 1 ? array.at_best() : traveller::singly();
}

template <int K>
std::string travel_of(const traveller& array, const patch_map<K>& map) {
  const patch_staging& own = map.staging[array.slot];
  if (!own.is_staged()) {
    return own.found == patch_staging::constant ? traveller::repeated() : array.whole();
  }
  return traveller::staged() + ", " +
         (own.item_step != 0 ? traveller::singly()
                             : "in runs of " + std::to_string(own.run_bytes) + " bytes");
}

template <int K>
std::string travel_of(const traveller& array, const row_walk_map<K>& map) {
  return map.item_steps.of[array.slot] == 0 ? traveller::repeated() : array.whole();
}

template <int K>
std::string travel_of(const traveller& array, const row_map<K>& map) {
  const row_access& own = map.access[array.slot];
  const std::string in_passes = own.wide                 ? array.whole()
                                : own.step == 0          ? traveller::repeated()
                                : own.step == array.size ? "misaligned accesses"
                                                         : traveller::singly();
  return own.start >= 0 ? traveller::staged() + ", and there " + in_passes : in_passes;
}

template <int K, class Offset>
std::string travel_of(const traveller& array, const across_map<K, Offset>& map) {
  const supply way = map.tracks[array.slot].way;
  return !array.is_input || array.packet_items == 1 ? array.whole()
         : way == supply::staged                    ? traveller::staged() + ", in " + array.whole()
         : way == supply::kept                      ? traveller::staged() + ", once for all rounds"
                                                    : "one element for each packet";
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_LISTING_TRAVEL_HPP
