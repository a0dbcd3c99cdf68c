// What every call returns.
#include "version.hpp" // ahead of the guard, so that a second version is noticed

#ifndef LOCKSTEP_STATUS_HPP
#  define LOCKSTEP_STATUS_HPP

#  include "detail/base/basics.hpp"

#  include <driver_types.h>

LOCKSTEP_BEGIN
namespace detail {
class message_writer;
}

/// Success, a refusal (`cudaErrorInvalidValue`, and nothing was written), a mistake in the data of
/// a call on the CPU (`cudaErrorAssert`), or the CUDA runtime's error.
class [[nodiscard]] status {
public:
  /// Success.
  LOCKSTEP_HOST_DEVICE status() noexcept { text_[0] = '\0'; }

  [[nodiscard]] LOCKSTEP_HOST_DEVICE bool ok() const noexcept { return code_ == cudaSuccess; }

  /// The CUDA error code. Like any `cudaError_t`, it tests true on failure.
  LOCKSTEP_HOST_DEVICE operator cudaError_t() const noexcept { return code_; }

  /// The cause and the operand, such as "output 1 partly overlaps input 0". Lives as long as this
  /// object.
  [[nodiscard]] LOCKSTEP_HOST_DEVICE const char* message() const noexcept {
    return ok() ? "success" : text_;
  }

private:
  friend class detail::message_writer;
  static constexpr int capacity = 252;

  cudaError_t code_ = cudaSuccess;
  char text_[capacity];
};

namespace detail {

/// An operand as messages name it: "input 2".
struct operand_name {
  const char* role;
  int64_t index;
};

/// Names the operand at `slot`. Slots count the inputs first, then the outputs.
LOCKSTEP_HOST_DEVICE operand_name name_of(int slot, int inputs) {
  return slot < inputs ? operand_name{"input ", slot} : operand_name{"output ", slot - inputs};
}

/// Extents as messages show them: "[2, 3]".
struct shape_name {
  const int64_t* extents;
  int rank;
};

/// Spells out an error, with no allocation and no printf, so that device code can refuse too.
class message_writer {
public:
  LOCKSTEP_HOST_DEVICE message_writer(status& target, cudaError_t code) : target_(target) {
    target_.code_ = code;
  }

  LOCKSTEP_HOST_DEVICE void write(const char* text) {
    while (*text != '\0' && length_ < status::capacity - 1) {
      target_.text_[length_++] = *text++;
    }
    target_.text_[length_] = '\0';
  }

  template <class Integer, stl::enable_if_t<stl::is_integral_v<Integer>, int> = 0>
  LOCKSTEP_HOST_DEVICE void write(Integer given) {
    auto number = static_cast<uint64_t>(given);
    if (stl::is_signed_v<Integer> && number >> 63 != 0) {
      write("-");
      number = 0 - number;
    }
    char digits[21] = {};
    int first = 20;
    do {
      digits[--first] = static_cast<char>('0' + number % 10);
      number /= 10;
    } while (number > 0);
    write(digits + first);
  }

  LOCKSTEP_HOST_DEVICE void write(operand_name name) {
    write(name.role);
    write(name.index);
  }

  LOCKSTEP_HOST_DEVICE void write(shape_name shape) {
    write("[");
    for (int axis = 0; axis < shape.rank; ++axis) {
      write(axis > 0 ? ", " : "");
      write(shape.extents[axis]);
    }
    write("]");
  }

private:
  status& target_;
  int length_ = 0;
};

template <class... Parts>
LOCKSTEP_RARE LOCKSTEP_HOST_DEVICE status failure(cudaError_t code, Parts... parts) {
  status result;
  message_writer writer(result, code);
  (writer.write(parts), ...);
  return result;
}

template <class... Parts>
LOCKSTEP_HOST_DEVICE status refusal(Parts... parts) {
  return detail::failure(cudaErrorInvalidValue, parts...);
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_STATUS_HPP
