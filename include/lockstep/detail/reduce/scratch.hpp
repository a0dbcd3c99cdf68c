// The scratch of one call: the caller's workspace, or else memory from the pool.
#ifndef LOCKSTEP_DETAIL_REDUCE_SCRATCH_HPP
#define LOCKSTEP_DETAIL_REDUCE_SCRATCH_HPP

#include "../core/executor.hpp"
#include "assignment.hpp"

LOCKSTEP_BEGIN
namespace detail {

inline constexpr int64_t full_scratch = workspace::full_speed_bytes;

/// The bytes of the three parts of the scratch, which lie in this order.
struct scratch_parts {
  int64_t carried = 0; // from launch to launch
  int64_t whole = 0;   // the partials of each scope
  int64_t each = 0;

  [[nodiscard]] int64_t bytes() const { return carried + whole + each; }
};

inline namespace LOCKSTEP_PER_BUILD {
template <class Launcher>
class scratch_space {
public:
  /// For a launcher that is open, and whose workspace has been checked.
  explicit scratch_space(Launcher& launcher) : launcher_(launcher) {
    if (const workspace& given = launcher.scratch; launcher.has_scratch) {
      const int skipped = -detail::misalignment(given.pointer, 16) & 15;
      const auto bytes = static_cast<int64_t>(smaller(given.bytes, workspace::full_speed_bytes));
      room_ = held_ = larger<int64_t>(bytes - skipped, 0);
      memory_ = held_ > 0 ? static_cast<char*>(given.pointer) + skipped : nullptr;
    }
  }

  scratch_space(const scratch_space&) = delete;
  scratch_space& operator=(const scratch_space&) = delete;

  ~scratch_space() {
    if (allocated_) {
      launcher_.release(memory_);
    }
  }

  /// The bytes that a plan should make do with.
  [[nodiscard]] int64_t room() const { return room_; }

  /// Takes these bytes, unless it holds as many. So a call first asks for the most that it will
  /// need. False if the pool has none, and the call is to be planned again, as for an empty
  /// workspace.
  bool take(int64_t bytes, status& result) {
    result = {};
    if (bytes <= held_) {
      return true;
    }
    void* memory = nullptr;
    result = launcher_.allocate(memory, static_cast<size_t>(bytes));
    if (!result.ok()) {
      return stl::exchange(room_, held_) == held_;
    }
    allocated_ = true;
    memory_ = static_cast<char*>(memory);
    held_ = bytes;
    room_ = larger(room_, bytes);
    return true;
  }

  void place(assignment& plan, const scratch_parts& parts) const {
    plan.whole.partials = at(parts.carried);
    plan.each.partials = at(parts.carried + parts.whole);
  }

  [[nodiscard]] char* at(int64_t offset) const {
    return memory_ == nullptr ? nullptr : memory_ + offset;
  }

private:
  Launcher& launcher_;
  char* memory_ = nullptr;
  int64_t room_ = full_scratch;
  int64_t held_ = 0;
  bool allocated_ = false;
};

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_REDUCE_SCRATCH_HPP
