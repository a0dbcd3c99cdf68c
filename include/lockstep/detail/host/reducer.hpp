// Reductions on the CPU. The loop adds its results to a row of accumulators, which a compiler can
// vectorise. Rows of accumulators are joined by halves, in a tree that no number of threads
// changes.
#ifndef LOCKSTEP_DETAIL_HOST_REDUCER_HPP
#define LOCKSTEP_DETAIL_HOST_REDUCER_HPP

#include "../reduce/reductions.hpp"
#include "loop.hpp"

#include <new>

LOCKSTEP_BEGIN
namespace detail {

/// All the items of some totals of view targets: `rows` rows, whose sequences are `row_at(row)`.
/// `across` the rows, item i of each belongs to total i. Otherwise there is one total.
/// `offset_of(slot, total)` says where in a target it goes.
template <class RowAt, class OffsetOf>
struct host_part {
  int64_t rows;
  int64_t length;
  bool across;
  RowAt row_at;
  OffsetOf offset_of;
};

/// One run of items, which has the total at `offset`. Only if there are any, `sequences()` is
/// called.
template <class Sequences>
auto run_part(int64_t length, const Sequences& sequences, int64_t offset) {
  const auto row_at = [sequences](int64_t /*row*/) { return sequences(); };
  const auto offset_of = [offset](size_t /*slot*/, int /*total*/) { return offset; };
  return host_part<decltype(row_at), decltype(offset_of)>{1, length, false, row_at, offset_of};
}

/// A reduction as an output of the loop, from item `first` on.
template <size_t Slot, class Rule, class Total>
struct accumulator_sequence {
  const Rule& rule;
  Total* accumulators;
  int64_t first;
  joining<Rule> operator[](int64_t i) const {
    return {rule, detail::at<Slot>(accumulators[i - first])};
  }
};

template <class Reductions, int Width>
class accumulator_row {
public:
  using total = typename Reductions::total;

  accumulator_row(const Reductions& join, int used)
      : join_(join), used_(Reductions::any ? used : 0) {
    for (int j = 0; j < used_; ++j) {
      ::new (static_cast<void*>(accumulators() + j)) total(join.identity());
    }
  }

  total* accumulators() { return reinterpret_cast<total*>(bytes_); }

  void add(accumulator_row& other) {
    for (int j = 0; j < used_; ++j) {
      accumulators()[j] = join_(accumulators()[j], other.accumulators()[j]);
    }
  }

  total fold() {
    for (int count = used_; count > 1; count -= count / 2) {
      for (int j = 0; j < count / 2; ++j) {
        accumulators()[j] = join_(accumulators()[j], accumulators()[count - count / 2 + j]);
      }
    }
    return used_ > 0 ? accumulators()[0] : join_.identity();
  }

private:
  const Reductions& join_;
  int used_;
  alignas(total) unsigned char bytes_[size_t{Width} * sizeof(total)];
};

inline namespace LOCKSTEP_PER_BUILD {

/// Runs both, maybe at once, within `with_threads`.
template <class First, class Second>
void run_both([[maybe_unused]] bool threaded, const First& first, const Second& second) {
#if defined(_OPENMP) && !defined(__CUDA_ARCH__)
  if (threaded) {
#  pragma omp task default(shared)
    first();
    second();
#  pragma omp taskwait
    return;
  }
#endif
  first();
  second();
}

template <class Body>
void with_threads([[maybe_unused]] bool threaded, const Body& body) {
#if defined(_OPENMP) && !defined(__CUDA_ARCH__)
  if (threaded) {
#  pragma omp parallel
#  pragma omp single
    body();
    return;
  }
#endif
  body();
}

/// With `Segments`, a part has the totals of one, so a `then` may ask for its length.
template <class Operands, class Op, bool Segments = false>
class host_reducer {
  using Wholes = wholes_of<Operands>;
  using Eaches = eaches_of<Operands>;
  using whole_total = typename Wholes::total;

public:
  /// The most totals that a part may have.
  static constexpr int width =
      larger(2048 / larger(Wholes::total_bytes + Eaches::total_bytes, 8), 1);

  host_reducer(const Operands& operands, const Op& op)
      : wholes_(Wholes::among(operands)), eaches_(Eaches::among(operands)), op_(op) {}

  /// Works `part_at(k)` for each k below `parts`, which have about `items` between them. Concludes
  /// their totals, and returns what they add to those of the whole call.
  template <class PartAt>
  whole_total work(int64_t parts, int64_t items, const PartAt& part_at) {
    threaded_ =
        host_loop<decltype(part_at(0).row_at(0))>::allows_threads && items >= min_threaded_items;
    whole_total sum = wholes_.identity();
    if (parts > 0) {
      detail::with_threads(threaded_, [&] { sum = work_parts(0, parts, items, part_at); });
    }
    return sum;
  }

  void conclude(const whole_total& sum) const { wholes_.conclude(sum, {}, 0, same_offset{0}); }

private:
  /// An accumulator takes this many items in turn.
  static constexpr int leaf_steps = 16;

  struct accumulator_rows {
    accumulator_row<Wholes, width> whole;
    accumulator_row<Eaches, width> each;
  };

  template <class PartAt>
  whole_total work_parts(int64_t begin, int64_t end, int64_t items, const PartAt& part_at) const {
    if (end - begin == 1) {
      return work_part(part_at(begin));
    }
    const int64_t middle = begin + (end - begin) / 2;
    whole_total early = wholes_.identity();
    whole_total late = early;
    detail::run_both(
        threaded_ && items >= min_threaded_items,
        [&] { early = work_parts(begin, middle, items / 2, part_at); },
        [&] { late = work_parts(middle, end, items / 2, part_at); });
    return wholes_(early, late);
  }

  template <class Part>
  whole_total work_part(const Part& part) const {
    const auto used = static_cast<int>(smaller<int64_t>(part.length, width));
    accumulator_rows sums{{wholes_, used}, {eaches_, used}};
    work_steps(part, 0, part.rows * divide_up<int64_t>(part.length, width), used, sums);
    if constexpr (Eaches::any) {
      for (int j = 0; j < (part.across ? used : 1); ++j) {
        const auto sum = part.across ? sums.each.accumulators()[j] : sums.each.fold();
        const auto place = [&](size_t slot) { return part.offset_of(slot, j); };
        if constexpr (Segments) {
          eaches_.conclude(sum, {}, 0, place, part.across ? part.rows : part.length);
        } else {
          eaches_.conclude(sum, {}, 0, place);
        }
      }
    }
    return sums.whole.fold();
  }

  /// A step is up to `width` items of one row.
  template <class Part>
  void work_steps(const Part& part, int64_t begin, int64_t end, int used,
                  accumulator_rows& sums) const {
    if (end - begin > leaf_steps) {
      const int64_t middle = begin + (end - begin) / 2;
      accumulator_rows late{{wholes_, used}, {eaches_, used}};
      detail::run_both(
          threaded_ && end - begin >= min_threaded_items / used,
          [&] { work_steps(part, begin, middle, used, sums); },
          [&] { work_steps(part, middle, end, used, late); });
      sums.whole.add(late.whole);
      sums.each.add(late.each);
      return;
    }
    Op own = op_;
    const int64_t row_steps = divide_up<int64_t>(part.length, width);
    for (int64_t step = begin; step < end; ++step) {
      const int64_t first = step % row_steps * width;
      run_step(part.row_at(step / row_steps), first, smaller(part.length, first + width), sums, own,
               stl::make_index_sequence<size_t{Operands::slot_count}>{});
    }
  }

  template <class Sequences, size_t... Slot>
  void run_step(const Sequences& row, int64_t first, int64_t end, accumulator_rows& sums, Op& op,
                stl::index_sequence<Slot...>) const {
    using joined = list_of<Operands::inputs, decltype(sequence<Slot>(row, sums, first))...>;
    host_loop<joined>::template run<Op&>(first, end, {{sequence<Slot>(row, sums, first)}...}, op);
  }

  template <size_t Slot, class Sequences>
  auto sequence([[maybe_unused]] const Sequences& row, [[maybe_unused]] accumulator_rows& sums,
                [[maybe_unused]] int64_t first) const {
    using operand = type_at<Slot, Operands>;
    if constexpr (operand::totals == scope::whole) {
      return as_sequence<Slot>(detail::at<Slot>(wholes_).rule, sums.whole.accumulators(), first);
    } else if constexpr (operand::totals == scope::each) {
      return as_sequence<Slot>(detail::at<Slot>(eaches_).rule, sums.each.accumulators(), first);
    } else {
      return detail::at<Slot>(row);
    }
  }

  template <size_t Slot, class Rule, class Total>
  static accumulator_sequence<Slot, Rule, Total> as_sequence(const Rule& rule, Total* accumulators,
                                                             int64_t first) {
    static_cast<void>(suits_host<Rule>::value);
    return {rule, accumulators, first};
  }

  Wholes wholes_;
  Eaches eaches_;
  const Op& op_;
  bool threaded_ = false;
};

} // namespace LOCKSTEP_PER_BUILD
} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_HOST_REDUCER_HPP
