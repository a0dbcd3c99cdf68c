// An op's text and options. Each is kept once, and for good: graphs may still use its kernels.
#ifndef LOCKSTEP_DETAIL_NVRTC_SOURCE_HPP
#define LOCKSTEP_DETAIL_NVRTC_SOURCE_HPP

#include "../basics.hpp"

#include <map>
#include <mutex>
#include <string>
#include <vector>

LOCKSTEP_BEGIN
namespace detail {

class op_source {
public:
  std::string text;
  std::vector<std::string> options;

  static const op_source* find(const std::string& text, const std::vector<std::string>& options) {
    struct table {
      std::mutex lock;
      std::map<std::pair<std::string, std::vector<std::string>>, op_source> all;
    };
    static auto& known = *new table;
    const std::scoped_lock held(known.lock);
    const auto [place, is_new] = known.all.try_emplace({text, options});
    if (is_new) {
      place->second.text = text;
      place->second.options = options;
    }
    return &place->second;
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
