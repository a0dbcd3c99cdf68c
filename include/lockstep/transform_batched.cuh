// One function over many arrays of different sizes.
//
// An operand is a host array with one pointer for each member (`T* const*`), `per_array`, a view
// with one element for each, `position`, `scalar`, `discard` or a reduction. `sizes` is a host
// array of any integer type. All of these host arrays may be freed once the call returns.
#include "version.hpp" // ahead of the guard, so that a second version is noticed

#ifndef LOCKSTEP_TRANSFORM_BATCHED_CUH
#  define LOCKSTEP_TRANSFORM_BATCHED_CUH

#  include "detail/batch/prepared.hpp"
#  include "operands.hpp"
#  include "reductions.hpp"
#  include "status.hpp"
#  include "where.hpp"

LOCKSTEP_BEGIN

namespace detail {
struct batch_access {
  template <class Batch>
  static auto& state_of(Batch& batch) {
    return batch.state_;
  }
};
} // namespace detail

/// A batch that repeats: checked once by `prepare_batch`, then run in one launch. `Inputs` and
/// `Outputs` are the types of those two arguments. It owns nothing, and may be copied.
template <class Inputs, class Outputs>
class prepared_batch {
  using operands = detail::batch_operands<detail::tuple_of<::cuda::std::decay_t<Inputs>>,
                                          detail::tuple_of<::cuda::std::decay_t<Outputs>>>;

public:
  using inputs_type = ::cuda::std::decay_t<Inputs>;
  using outputs_type = ::cuda::std::decay_t<Outputs>;

  /// Storage that is enough for any batch of `array_count` members. If that is more than a
  /// `size_t` holds, the greatest one, which no allocator grants.
  static constexpr ::cuda::std::size_t storage_bytes(::cuda::std::size_t array_count) {
    constexpr ::cuda::std::size_t each = 8 * (detail::batch_types<operands>::most_record_words + 1);
    constexpr ::cuda::std::size_t greatest = ~::cuda::std::size_t{0};
    return array_count > greatest / each ? greatest : array_count * each;
  }

private:
  friend struct detail::batch_access;
  detail::stored_batch<operands> state_;
};

inline namespace LOCKSTEP_PER_BUILD {

/// As `transform` on each member. Every member is checked before the first launch, and no output
/// may share bytes with another member.
template <class Inputs, class Outputs, class Size, class Count, class Op, class Where,
          detail::if_runs<Where, detail::family::batched, Inputs, Outputs, Op> = 0>
status transform_batched(Inputs inputs, Outputs outputs, const Size* sizes, Count array_count,
                         Op op, Where&& where) {
  return detail::run_call("transform_batched",
                          detail::batch_call<Size>{{}, sizes, detail::to_count(array_count)},
                          inputs, outputs, op, where);
}

/// As transform_batched, for the items where `predicate` holds. The others keep their values, and
/// the op never sees them.
template <class Inputs, class Outputs, class Size, class Count, class Predicate, class Op,
          class Where,
          detail::if_runs<Where, detail::family::batched, Inputs, Outputs, Predicate, Op> = 0>
status transform_batched_if(Inputs inputs, Outputs outputs, const Size* sizes, Count array_count,
                            Predicate predicate, Op op, Where&& where) {
  return detail::run_call("transform_batched_if",
                          detail::batch_call<Size>{{}, sizes, detail::to_count(array_count)},
                          inputs, outputs, detail::guard(predicate, op), where);
}

/// Checks a batch, and writes its table into `storage`, in stream
/// order. `storage` is 8-byte aligned memory of the device (or host) that `where` names, and must
/// stay untouched while `batch` is in use. After a failure, `batch` is unprepared.
template <class Inputs, class Outputs, class Size, class Count, class Where,
          detail::if_runs<Where> = 0>
status prepare_batch(prepared_batch<Inputs, Outputs>& batch,
                     typename prepared_batch<Inputs, Outputs>::inputs_type inputs,
                     typename prepared_batch<Inputs, Outputs>::outputs_type outputs,
                     const Size* sizes, Count array_count, void* storage,
                     ::cuda::std::size_t storage_bytes, Where&& where) {
  constexpr bool writes = !::cuda::std::is_same_v<detail::plain<Where>, dry_run>;
  static_assert(writes, "lockstep: a dry_run cannot prepare a batch, since it writes nothing");
  auto& state = detail::batch_access::state_of(batch);
  const detail::preparing_call<detail::plain<decltype(state)>, Size> call{
      {}, sizes, detail::to_count(array_count), state, storage, storage_bytes};
  if constexpr (writes) {
    return detail::run_call("prepare_batch", call, inputs, outputs, detail::nothing{}, where);
  } else {
    return {};
  }
}

/// Runs a prepared batch, with any op, in one launch.
template <class Inputs, class Outputs, class Op, class Where,
          detail::if_runs<Where, detail::family::batched, ::cuda::std::decay_t<Inputs>,
                          ::cuda::std::decay_t<Outputs>, Op> = 0>
status transform_batched(const prepared_batch<Inputs, Outputs>& batch, Op op, Where&& where) {
  return detail::run_prepared("transform_batched", detail::batch_access::state_of(batch), op,
                              where);
}

/// Runs a prepared batch, for the items where `predicate` holds.
template <class Inputs, class Outputs, class Predicate, class Op, class Where,
          detail::if_runs<Where, detail::family::batched, ::cuda::std::decay_t<Inputs>,
                          ::cuda::std::decay_t<Outputs>, Predicate, Op> = 0>
status transform_batched_if(const prepared_batch<Inputs, Outputs>& batch, Predicate predicate,
                            Op op, Where&& where) {
  return detail::run_prepared("transform_batched_if", detail::batch_access::state_of(batch),
                              detail::guard(predicate, op), where);
}

// The same five on the default stream, or on a stream written as 0.

template <class Inputs, class Outputs, class Size, class Count, class Op>
status transform_batched(Inputs inputs, Outputs outputs, const Size* sizes, Count array_count,
                         Op op, cudaStream_t stream = nullptr) {
  return lockstep::transform_batched(inputs, outputs, sizes, array_count, op, tuned{stream});
}

template <class Inputs, class Outputs, class Size, class Count, class Predicate, class Op>
status transform_batched_if(Inputs inputs, Outputs outputs, const Size* sizes, Count array_count,
                            Predicate predicate, Op op, cudaStream_t stream = nullptr) {
  return lockstep::transform_batched_if(inputs, outputs, sizes, array_count, predicate, op,
                                        tuned{stream});
}

template <class Inputs, class Outputs, class Size, class Count>
status prepare_batch(prepared_batch<Inputs, Outputs>& batch,
                     typename prepared_batch<Inputs, Outputs>::inputs_type inputs,
                     typename prepared_batch<Inputs, Outputs>::outputs_type outputs,
                     const Size* sizes, Count array_count, void* storage,
                     ::cuda::std::size_t storage_bytes, cudaStream_t stream = nullptr) {
  return lockstep::prepare_batch(batch, inputs, outputs, sizes, array_count, storage, storage_bytes,
                                 tuned{stream});
}

template <class Inputs, class Outputs, class Op>
status transform_batched(const prepared_batch<Inputs, Outputs>& batch, Op op,
                         cudaStream_t stream = nullptr) {
  return lockstep::transform_batched(batch, op, tuned{stream});
}

template <class Inputs, class Outputs, class Predicate, class Op>
status transform_batched_if(const prepared_batch<Inputs, Outputs>& batch, Predicate predicate,
                            Op op, cudaStream_t stream = nullptr) {
  return lockstep::transform_batched_if(batch, predicate, op, tuned{stream});
}

} // namespace LOCKSTEP_PER_BUILD
LOCKSTEP_END

#endif // LOCKSTEP_TRANSFORM_BATCHED_CUH
