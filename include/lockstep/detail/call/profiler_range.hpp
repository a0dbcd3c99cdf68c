// An NVTX range that lasts as long as a call.
#ifndef LOCKSTEP_DETAIL_CALL_PROFILER_RANGE_HPP
#define LOCKSTEP_DETAIL_CALL_PROFILER_RANGE_HPP

#include "../base/config.hpp"

#include <nvtx3/nvToolsExt.h>

LOCKSTEP_BEGIN
namespace detail {
inline namespace LOCKSTEP_PER_BUILD {

class profiler_range {
public:
  explicit profiler_range(const char* name) {
    nvtxEventAttributes_t event{};
    event.version = NVTX_VERSION;
    event.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
    event.messageType = NVTX_MESSAGE_TYPE_ASCII;
    event.message.ascii = name;
    nvtxDomainRangePushEx(domain(), &event);
  }

  profiler_range(const profiler_range&) = delete;
  profiler_range& operator=(const profiler_range&) = delete;
  ~profiler_range() { nvtxDomainRangePop(domain()); }

private:
  static nvtxDomainHandle_t domain() {
    static auto* const own = nvtxDomainCreateA("lockstep");
    return own;
  }
};

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_CALL_PROFILER_RANGE_HPP
