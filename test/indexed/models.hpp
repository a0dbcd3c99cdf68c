// Operands of each kind with a plain model of what they hold, and calls over any mix of them.
//
// A model is made from dice and the call's shape. It gives its `operand()`, the argument that an
// input must `get` at a row-major position, and for an output `set` and a final `check`.
#pragma once

#include "../rows/trial.hpp"

#include <lockstep/transform.cuh>
#include <lockstep/transform_strided.cuh>

namespace test::models {

enum class role : unsigned char { input, output };

template <class Backend, class T, role Role>
struct array : mirrored<Backend, T> {
  using value = T;

  array(random& dice, const shape& all)
      : mirrored<Backend, T>(dice.elements<T>(items_in(all)),
                             dice.one_in(2) ? dice.between(1, 17) : 0) {}

  [[nodiscard]] T* operand() const { return this->memory.data(); }
  T get(int64_t i) { return this->values[static_cast<size_t>(i)]; }
  void set(int64_t i, T x) { this->values[static_cast<size_t>(i)] = x; }
  void check() const { require_holds(this->memory, this->values); }
};

template <class Backend, class T, role Role>
struct strided : tensor<Backend, T> {
  using value = T;
  shape extents;

  strided(random& dice, const shape& all)
      : tensor<Backend, T>(dice, all, dice.one_in(2), Role == role::input), extents(all) {}

  [[nodiscard]] auto operand() const { return this->all(); }
  T get(int64_t i) { return this->at(i, extents); }
  void set(int64_t i, T x) { this->at(i, extents) = x; }
};

/// In exactly the bytes that hold its items.
template <class Backend, int Bits, role Role>
struct bits {
  using value = std::conditional_t<Bits == 1 && Role == role::output, bool, u8>;
  static constexpr int mask = (1 << Bits) - 1;
  int first;
  mirrored<Backend, u8> bytes;

  bits(random& dice, const shape& all)
      : first(dice.one_in(2) ? 0 : dice.between(0, 70)),
        bytes(dice.elements<u8>(((first + items_in(all)) * Bits + 7) / 8),
              dice.one_in(3) ? dice.between(1, 7) : 0) {}

  [[nodiscard]] auto operand() const { return lockstep::packed<Bits>(bytes.memory.data(), first); }
  u8 get(int64_t i) { return static_cast<u8>(byte(i) >> shift(i) & mask); }
  void set(int64_t i, u8 x) { byte(i) ^= static_cast<u8>(((get(i) ^ x) & mask) << shift(i)); }
  void check() const { require_holds(bytes.memory, bytes.values); }

private:
  u8& byte(int64_t i) { return bytes.values[static_cast<size_t>((first + i) * Bits / 8)]; }
  [[nodiscard]] int shift(int64_t i) const { return static_cast<int>((first + i) * Bits % 8); }
};

/// The generator itself is compared with known values and with cuRAND elsewhere.
struct noise {
  u64 seed;
  u64 sequence;

  noise(random& dice, const shape& /*all*/)
      : seed(dice.elements<u64>(1)[0]), sequence(dice.elements<u64>(1)[0]) {}

  [[nodiscard]] lockstep::random_bits operand() const { return {seed, sequence}; }
  [[nodiscard]] u32 get(int64_t i) const {
    return lockstep::detail::philox(lockstep::detail::philox_keys(seed), static_cast<u64>(i / 4),
                                    sequence)
        .words[i % 4];
  }
};

/// Which axes of a source are taken to get a shape, and by which indices.
template <class Index>
struct picks {
  shape extents;
  shape source;
  size_t axis;
  size_t place = 0; // of the taken axis in the source
  size_t other = 0; // and of the second, which is the same if there is none
  std::vector<Index> indices;

  picks(random& dice, const shape& all, bool distinct)
      : extents(all), source(all),
        axis(static_cast<size_t>(dice.between(0, static_cast<int>(all.size()) - 1))) {
    const int count = static_cast<int>(all[axis]);
    source[axis] = dice.between(1, 2 * count);
    place = other = axis;
    if (dice.one_in(2)) {
      const int inner = dice.pick({1, 2, 5, 16});
      source[axis] = source[axis] / inner + 1;
      other = static_cast<size_t>(dice.between(0, static_cast<int>(all.size())));
      source.insert(source.begin() + static_cast<int64_t>(other), inner);
      place += other <= axis ? 1 : 0;
    }
    // Some lie outside, at either end.
    indices = iota<Index>(std::max<int64_t>(limit(), count) + 4, -2);
    dice.shuffle(indices);
    indices.resize(static_cast<size_t>(count));
    for (Index& index : indices) {
      index = distinct ? index : indices[static_cast<size_t>(dice.between(0, count - 1))];
    }
  }

  [[nodiscard]] int64_t inner() const { return place == other ? 1 : source[other]; }
  [[nodiscard]] int64_t limit() const { return source[place] * inner(); }

  template <class T>
  auto over(const lockstep::view<T>& all, const Index* stored) const {
    return (place == other ? all.take({place}, stored, indices.size())
                           : all.take({place, other}, stored, indices.size()))
        .or_skip();
  }

  /// The row-major position in the source, or -1.
  [[nodiscard]] int64_t position_of(int64_t item) const {
    shape at(source.size());
    for (size_t k = extents.size(); k-- > 0; item /= extents[k]) {
      at[k + (place != other && k >= other ? 1 : 0)] = item % extents[k];
    }
    const auto index = static_cast<int64_t>(indices[static_cast<size_t>(at[place])]);
    at[other] = index % inner();
    at[place] = index / inner();
    int64_t position = 0;
    for (size_t k = 0; k < source.size(); ++k) {
      position = position * source[k] + at[k];
    }
    return index >= 0 && index < limit() ? position : -1;
  }
};

template <class Backend, class T, role Role, class Index = int, bool Repeats = Role == role::input>
struct taken {
  using value = T;
  picks<Index> chosen;
  tensor<Backend, T> source;
  buffer<Backend, Index> indices;

  taken(random& dice, const shape& all)
      : chosen(dice, all, !Repeats), source(dice, chosen.source, dice.one_in(2), Repeats),
        indices(chosen.indices) {}

  [[nodiscard]] auto operand() const {
    return chosen.over(source.layout.over(source.data.memory.data(), chosen.source),
                       indices.data());
  }
  T get(int64_t i) {
    const int64_t position = chosen.position_of(i);
    return position < 0 ? T{} : source.at(position, chosen.source);
  }
  void set(int64_t i, T x) {
    if (const int64_t position = chosen.position_of(i); position >= 0) {
      source.at(position, chosen.source) = x;
    }
  }
  void check() const { source.check(); }
};

/// Sums of integers, which wrap alike in any order.
template <class Backend, class T>
struct added : taken<Backend, T, role::output, int64_t, true> {
  using base = taken<Backend, T, role::output, int64_t, true>;
  using base::base;

  [[nodiscard]] auto operand() const { return lockstep::atomic_add{base::operand()}; }
  void set(int64_t i, T x) { base::set(i, base::get(i) + x); }
};

/// Sums along some axes, or of all items.
template <class Backend, bool Whole>
struct totals {
  using value = u32;
  shape extents;
  tensor<Backend, u32> sums;
  std::vector<bool> begun;

  totals(random& dice, const shape& all)
      : extents(all), sums(dice, Whole ? shape(all.size(), 1) : some_axes_of(dice, all), true),
        begun(sums.data.values.size()) {}

  [[nodiscard]] auto operand() const {
    if constexpr (Whole) {
      return lockstep::sum_to{sums.data.memory.data()};
    } else {
      return lockstep::sum_to{sums.all()};
    }
  }
  void set(int64_t i, u32 x) {
    const size_t own = sums.layout.element(i, extents);
    sums.data.values[own] = (begun[own] ? sums.data.values[own] : 0) + x;
    begun[own] = true;
  }
  void check() const { sums.check(); }
};

enum class call : unsigned char { flat, strided, rows };

template <call Call>
shape shape_for(random& dice) {
  if (Call == call::flat) {
    return {dice.between(1, dice.pick({40, 2000, on_gpu ? 300'000 : 20'000}))};
  }
  shape extents = Call == call::rows ? random_rows(dice)
                                     : random_shape(dice, dice.pick({300, 5000, 5000, 40'000}));
  return extents.empty() ? shape{1} : extents;
}

template <class Backend, call Call, form Form, class Inputs, class Outputs, class Op>
lockstep::status run(const Inputs& from, const Outputs& to, const shape& extents, const Op& op) {
  const auto where = Backend::where();
  if constexpr (Call == call::rows) {
    return lockstep::transform_rows(from, to, lockstep::row_sum{hash{}}, as<Form>(op), where);
  } else if constexpr (Call == call::strided && Form == form::guarded) {
    return lockstep::transform_strided_if(from, to, most{}, op, where);
  } else if constexpr (Call == call::strided) {
    return lockstep::transform_strided(from, to, as<Form>(op), where);
  } else if constexpr (Form == form::guarded) {
    return lockstep::transform_if(from, to, extents[0], most{}, op, where);
  } else {
    return lockstep::transform(from, to, extents[0], as<Form>(op), where);
  }
}

template <class Backend, call Call, form Form = form::usual, class... Inputs, class... Outputs>
void run_random(types<Inputs...> /*inputs*/, types<Outputs...> /*outputs*/, int trials) {
  random dice(sizeof(tuple<Inputs..., Outputs...>));
  for (int trial = 0; trial < trials; ++trial) {
    const shape extents = shape_for<Call>(dice);
    CAPTURE(trial, extents);
    std::tuple<Inputs...> inputs{Inputs(dice, extents)...};
    std::tuple<Outputs...> outputs{Outputs(dice, extents)...};
    const auto operands = [](const auto&... own) {
      return cuda::std::make_tuple(own.operand()...);
    };
    const mix<typename Outputs::value...> op;
    require_ok(run<Backend, Call, Form>(std::apply(operands, inputs), std::apply(operands, outputs),
                                        extents, op));

    const auto arguments = [&](int64_t i) {
      return std::apply([i](auto&... own) { return std::tuple{own.get(i)...}; }, inputs);
    };
    const auto deliver = [&](int64_t i, const auto& all) {
      cuda::std::apply(
          [&](auto... results) {
            std::apply([&](auto&... own) { (own.set(i, results), ...); }, outputs);
          },
          std::apply(op, all));
    };
    u64 row_total = 0;
    for (int64_t i = 0; i < items_in(extents); ++i) {
      if constexpr (Call == call::rows) {
        for (int64_t x = 0; i % extents.back() == 0 && x < extents.back(); ++x) {
          row_total = (x > 0 ? row_total : 0) + std::apply(hash{}, arguments(i + x));
        }
        deliver(i, std::tuple_cat(arguments(i), std::tuple{row_total}));
      } else if (Form != form::guarded || std::apply(most{}, arguments(i))) {
        deliver(i, arguments(i));
      }
    }
    std::apply([](const auto&... own) { (own.check(), ...); }, outputs);
  }
}

} // namespace test::models
