// Prints the plans of seeded calls, one call to a line. Addresses are made up, so any size will do.
// Fails if some route is never taken.
#include "../support/layouts.hpp"
#include "recorder.hpp"

#include <cuda_fp16.h>

#include <cmath>
#include <iterator>

namespace test::plans {
using lockstep::view;

/// Declared only: no op is ever called.
struct op {
  template <class... Arguments>
  float operator()(const Arguments&... arguments) const;
};

struct op_of_two {
  tuple<float, bool> operator()(u16 x, u32 bits) const;
};

/// The choices for one call.
struct trial {
  random dice;
  u64 arrays = 0;
  int64_t count = dice.one_in(50) ? 0 : length(dice.one_in(20) ? 34 : 27);
  shape extents = some_extents();
  recorder where = some_device();

  int64_t length(int most_bits) {
    const auto any = static_cast<int64_t>(std::exp2(most_bits * dice.between(0, 1000) / 1000.0));
    const int unit = dice.pick({1, 8, 128});
    return any < unit ? any : any / unit * unit;
  }

  shape some_extents() {
    const int largest = 1 << dice.between(12, 28);
    shape own = dice.one_in(8) ? crumbled_shape(dice, largest) : random_shape(dice, largest);
    const int room = (dice.one_in(20) ? 33 : 28) - static_cast<int>(std::log2(items_in(own)));
    own.insert(dice.one_in(2) ? own.begin() : own.end(), dice.one_in(50) ? 0 : length(room));
    return own;
  }

  recorder some_device() {
    recorder own;
    own.is_hopper = !dice.one_in(4);
    own.registers = dice.pick<u8>({32, 32, 32, 140, 200});
    if (dice.one_in(4)) {
      own.has_scratch = true;
      own.scratch = {nullptr, array<char>(), dice.pick({0, 100, 50'000, 8 << 20})};
    }
    return own;
  }

  recorder tuned() {
    recorder own = where;
    if (dice.one_in(6)) {
      own.choices = {nullptr, 32 * dice.between(0, 12), dice.between(0, 40), dice.one_in(2)};
    }
    return own;
  }

  /// Mostly aligned, and now and then on top of the one before.
  template <class T>
  T* array() {
    arrays += arrays > 0 && dice.one_in(60) ? 0 : u64{1} << 41;
    const auto offset = static_cast<u64>(dice.one_in(4) ? dice.between(1, 40) : 0);
    return reinterpret_cast<T*>(arrays + offset * alignof(T));
  }

  template <class T>
  view<T> tensor(const shape& own) {
    const bool dense = dice.one_in(2) || items_in(own) == 0;
    const auto layout = dense ? random_layout(own) : random_layout(dice, own, std::is_const_v<T>);
    return layout.over(array<T>());
  }
  template <class T>
  view<T> tensor() {
    return tensor<T>(extents);
  }

  auto taken() {
    const view source = tensor<const u16>();
    const int axis = dice.one_in(4) ? -1 : 0;
    return source.take(axis, array<int>(), source.extent(axis));
  }

  auto totals() { return lockstep::sum_to{tensor<float>(some_axes_of(dice, extents))}; }
};

/// The lists of a batch.
struct members {
  std::vector<int64_t> sizes;
  std::vector<float*> x;
  std::vector<u16*> y;

  explicit members(trial& t) : sizes(static_cast<size_t>(t.length(12))) {
    const int most_bits = t.dice.between(1, 22);
    const int pad = t.dice.pick({1, 64});
    auto* const first_x = t.array<float>();
    auto* const first_y = t.array<u16>();
    int64_t offset = 0;
    for (int64_t& size : sizes) {
      size = t.dice.one_in(20) ? 0 : t.length(most_bits);
      x.push_back(first_x + offset);
      y.push_back(first_y + offset);
      offset += (size + pad - 1) / pad * pad;
    }
  }
};

template <class Call>
void print(const char* name, int calls, const Call& call) {
  for (int seed = 0; seed < calls; ++seed) {
    trial t{random(std::hash<std::string_view>{}(name) + static_cast<u64>(seed))};
    std::cout << name << ' ' << seed << ':';
    const lockstep::status result = call(t);
    std::cout << ' ' << result.message() << '\n';
  }
}

// Operands are made in braces, or one by one, which fixes the order of the choices.
template <class Operands, class Op = op>
void print_flat(const char* name, const Operands& operands, Op own = {}) {
  print(name, 150, [&](trial& t) {
    const auto [inputs, outputs] = operands(t);
    return lockstep::transform(inputs, outputs, t.count, own, t.tuned());
  });
}

template <class Operands, class Op = op>
void print_strided(const char* name, const Operands& operands, Op own = {}) {
  print(name, 400, [&](trial& t) {
    const auto [inputs, outputs] = operands(t);
    return lockstep::transform_strided(inputs, outputs, own, t.where);
  });
}

template <class Operands, class Op = op>
void print_rows(const char* name, const Operands& operands, Op own = {}) {
  print(name, 400, [&](trial& t) {
    const auto [inputs, outputs] = operands(t);
    return lockstep::transform_rows(inputs, outputs, lockstep::row_sum{op{}}, own, t.where);
  });
}

void flat_calls() {
  print_flat("flat f32", [](trial& t) { return tuple{t.array<float>(), t.array<float>()}; });
  print_flat("flat u8",
             [](trial& t) { return tuple{t.array<u8>(), tuple{t.array<u8>(), t.array<u8>()}}; });
  print_flat("flat pixels", [](trial& t) { return tuple{t.array<uchar3>(), t.array<uchar3>()}; });
  print_flat("flat store", [](trial& t) { return tuple{tuple<>{}, t.array<u16>()}; });
  print_flat("flat iterator",
             [](trial& t) { return tuple{std::move_iterator{t.array<float>()}, t.array<u16>()}; });
  print_flat("flat bits", [](trial& t) {
    return tuple{tuple{t.array<u16>(), lockstep::random_bits{1, 2}},
                 lockstep::packed<4>(t.array<u8>(), t.count % 3)};
  });
  print_flat("flat total",
             [](trial& t) { return tuple{t.array<float>(), lockstep::sum_to{t.array<float>()}}; });
  print("flat counted", 150, [](trial& t) {
    const auto [x, y, count] = tuple{t.array<u8>(), t.array<u8>(), t.array<int>()};
    return lockstep::transform_if(x, y, lockstep::device_count{count, t.count}, op{}, op{},
                                  t.tuned());
  });
}

void strided_calls() {
  const auto bytes = [](trial& t) { return tuple{t.tensor<const u8>(), t.tensor<u8>()}; };
  const auto folded = [](trial& t) { return tuple{t.tensor<const u16>(), t.totals()}; };
  print_strided("strided u8", bytes);
  print_strided("strided compact", bytes, lockstep::compact{op{}});
  print_strided("strided mixed", [](trial& t) {
    return tuple{tuple{t.tensor<const u16>(), t.tensor<const float>(), lockstep::coordinate{-1}},
                 t.tensor<u16>()};
  });
  print_strided("strided hinted", [](trial& t) {
    return tuple{tuple{t.tensor<const float>(), lockstep::repeated{t.tensor<const float>()},
                       t.tensor<const float>()},
                 t.tensor<float>()};
  });
  print_strided("strided pairs", [](trial& t) {
    shape whole = t.extents;
    whole.push_back(2);
    return tuple{t.tensor<const u16>(whole).bundle<2>(), t.tensor<u16>(whole).bundle<2>()};
  });
  print_strided("strided total", [](trial& t) {
    return tuple{t.tensor<const float>(),
                 tuple{t.tensor<float>(), lockstep::max_to{t.array<__half>()}}};
  });
  print_strided("folded", folded);
  print_strided("folded compact", folded, lockstep::compact{op{}});
  print_strided(
      "strided bits",
      [](trial& t) {
        return tuple{tuple{t.tensor<const u16>(), lockstep::random_bits{1, 2}},
                     tuple{t.tensor<u16>(), lockstep::packed<1>(t.array<u8>())}};
      },
      op_of_two{});
  print_strided("gather", [](trial& t) { return tuple{t.taken(), t.tensor<u16>()}; });
  print_strided("summed gather", [](trial& t) {
    const view source = t.tensor<const u16>();
    const view indices(t.array<int>(), {source.extent(0), t.dice.between(1, 70)});
    t.extents.insert(t.extents.begin() + 1, 1);
    const view sums = t.tensor<float>();
    t.extents[1] = t.dice.one_in(2) ? indices.extent(1) : 1;
    return tuple{tuple{source.take(0, indices), t.tensor<const u16>()}, lockstep::sum_to{sums}};
  });
  print_strided("padded", [](trial& t) {
    const view source = t.tensor<const u16>();
    return tuple{source.pad(-1, 1, 1, 0).window(-1, 3).bundle<3>(), t.tensor<u16>()};
  });
  print_strided("segments", [](trial& t) {
    const view items = t.tensor<const u16>();
    const int axis = t.dice.one_in(2) ? 0 : items.rank() - 1;
    const lockstep::segments parts{axis, t.array<int>(), t.length(12)};
    t.extents[static_cast<size_t>(axis)] = parts.count;
    return tuple{items, lockstep::sum_to{lockstep::per_segment{parts, t.tensor<float>()}}};
  });
  print_strided("added", [](trial& t) {
    return tuple{t.tensor<const float>(), lockstep::atomic_add{t.tensor<__half>()}};
  });
}

void row_calls() {
  const auto norm = [](trial& t) {
    shape ends = t.extents;
    ends.pop_back();
    return tuple{tuple{t.tensor<const u16>(), t.tensor<const u16>({t.extents.back()})},
                 tuple{t.tensor<u16>(), lockstep::per_row{t.tensor<float>(ends)}}};
  };
  print_rows("rows", norm);
  print_rows("rows compact", norm, lockstep::compact{op{}});
  print_rows("rows with states", [](trial& t) {
    shape ends = t.extents;
    ends.back() = 1;
    return tuple{tuple{t.tensor<const u16>(), t.tensor<const float>(ends)}, t.tensor<u16>()};
  });
  print_rows("rows taken", [](trial& t) { return tuple{t.taken(), t.tensor<float>()}; });
  print_rows("rows with totals", [](trial& t) {
    return tuple{t.tensor<const float>(),
                 tuple{t.tensor<float>(), t.totals(), lockstep::sum_to{t.array<float>()}}};
  });
  print("rows across axes", 400, [](trial& t) {
    const auto [x, y, axes] =
        tuple{t.tensor<const u16>(), t.tensor<u16>(), random_axes(t.dice, t.extents)};
    return lockstep::transform_rows(
        x, y, lockstep::across(axes.size(), axes.data(), lockstep::row_sum{op{}}), op{}, t.where);
  });
}

void batches() {
  print("batch", 100, [](trial& t) {
    const members m(t);
    return lockstep::transform_batched(tuple{m.x.data(), lockstep::per_array{m.sizes.data()}},
                                       m.y.data(), m.sizes.data(), m.sizes.size(), op{}, t.where);
  });
  print("batch with totals", 100, [](trial& t) {
    const members m(t);
    const lockstep::sum_to totals{view(t.array<float>(), {m.sizes.size()})};
    return lockstep::transform_batched(m.y.data(), totals, m.sizes.data(), m.sizes.size(), op{},
                                       t.where);
  });
  print("prepared batch", 100, [](trial& t) {
    const members m(t);
    lockstep::prepared_batch<float* const*, u16* const*> batch;
    const lockstep::status prepared =
        lockstep::prepare_batch(batch, m.x.data(), m.y.data(), m.sizes.data(), m.sizes.size(),
                                t.array<u64>(), 1 << 20, t.where);
    return prepared.ok() ? lockstep::transform_batched(batch, op{}, t.where) : prepared;
  });
}

} // namespace test::plans

int main() {
  test::plans::flat_calls();
  test::plans::strided_calls();
  test::plans::row_calls();
  test::plans::batches();
  return test::recorder::has_taken_every_route() ? 0 : 1;
}
