// An op's text and options. Each is kept once, and for good: graphs may still use its kernels.
#ifndef LOCKSTEP_DETAIL_NVRTC_SOURCE_HPP
#define LOCKSTEP_DETAIL_NVRTC_SOURCE_HPP

#include "../base/basics.hpp"

#include <mutex>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

LOCKSTEP_BEGIN
namespace detail {

class op_source {
public:
  std::string text;
  std::vector<std::string> options;

  op_source(std::string text_given, std::vector<std::string> options_given)
      : text(std::move(text_given)), options(std::move(options_given)) {}

  bool operator<(const op_source& other) const {
    return std::tie(text, options) < std::tie(other.text, other.options);
  }

  static const op_source* find(const std::string& text, const std::vector<std::string>& options) {
    struct table {
      std::mutex lock;
      std::set<op_source> all;
    };
    static auto& known = *new table;
    const std::scoped_lock held(known.lock);
    return &*known.all.emplace(text, options).first;
  }

  [[nodiscard]] std::string log() const {
    const std::scoped_lock held(lock_);
    return log_;
  }

  void set_log(const std::string& log) const {
    const std::scoped_lock held(lock_);
    log_ = log;
  }

private:
  mutable std::mutex lock_;
  mutable std::string log_;
};

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_NVRTC_SOURCE_HPP
