// What `nvrtc_op` is on the GPU. NVRTC reads this after the text, whose macros must not meet its
// names.
#if defined(__CUDACC_RTC__) && !defined(LOCKSTEP_DETAIL_NVRTC_OP_CUH)
#  define LOCKSTEP_DETAIL_NVRTC_OP_CUH

// The kernels' names follow, and `#define float double` must not change their elements.
#  undef bool
#  undef char
#  undef const
#  undef double
#  undef false
#  undef float
#  undef int
#  undef long
#  undef short
#  undef signed
#  undef true
#  undef unsigned

LOCKSTEP_BEGIN
class nvrtc_op {
  const void* lockstep_source_;

public:
  template <class... LockstepItems>
  __forceinline__ auto operator()(LockstepItems&&... lockstep_items) const
      -> decltype(::op(static_cast<LockstepItems&&>(lockstep_items)...)) {
    return ::op(static_cast<LockstepItems&&>(lockstep_items)...);
  }
};

template <>
struct detail::with_blank<nvrtc_op> {
  template <class... LockstepBefore, class... LockstepAfter>
  static auto call_with_blank(type_list<LockstepBefore...>, type_list<LockstepAfter...>)
      -> decltype(static_cast<void>(::op(stl::declval<LockstepBefore>()..., {},
                                         stl::declval<LockstepAfter>()...)));
};
LOCKSTEP_END

#endif
