// What a dry run says of each family of calls, on the emulator's device.
#include "../support/backends.hpp"
#include "../support/mix.hpp"

#include <lockstep/dry_run.hpp>
#include <lockstep/lockstep.cuh>

#include <catch2/matchers/catch_matchers_string.hpp>

namespace test::dry_runs {
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::EndsWith;
using cuda::std::tuple;
using lockstep::view;

template <int Registers>
struct describing : emulator {
  template <class...>
  static lockstep::status describe(lockstep::detail::kernel_facts& facts) {
    facts = {true, true, true, false, Registers, 0};
    return {};
  }
};

/// No op is ever called.
struct none {};

template <int Registers = 24, class Call>
std::string listed(const Call& call) {
  lockstep::detail::launch_list list;
  require_ok(call(lockstep::detail::listing_launcher<describing<Registers>>{{}, list}));
  return list.text;
}

// Nor is memory touched.
float* const x = reinterpret_cast<float*>(1L << 32);
float* const y = reinterpret_cast<float*>(2L << 32);
float* const z = reinterpret_cast<float*>(3L << 32);

TEST_CASE("a dry run lists a flat call's grid, route and scratch", "[dry run]") {
  const auto flat = [](float* from, auto to, int count) {
    return listed([&](auto where) {
      where.choices = {nullptr, 64, 8};
      return lockstep::transform(tuple{from, lockstep::position{}}, to, count, none{}, where);
    });
  };
  CHECK(flat(x, y, 5120) == "launch 1: direct\n"
                            "  10 x 64 threads, 24 registers\n"
                            "  items in a packet: 4\n"
                            "  input 0: 16-byte accesses\n"
                            "  output 0: 16-byte accesses\n");
  CHECK(flat(x, y, 0).empty());
  CHECK_THAT(flat(x + 1, y, 5120),
             ContainsSubstring("shifted") && ContainsSubstring("two for each"));
  CHECK_THAT(flat(x, lockstep::sum_to{y}, 5120),
             ContainsSubstring("scratch: 48 bytes") && ContainsSubstring("launch 2: finishing"));
}

TEST_CASE("a dry run tells how each view travels", "[dry run]") {
  const auto input = [](const view<float>& from) {
    const std::string text = listed([&](auto where) {
      return lockstep::transform_strided(tuple{from, view(y, {512})}, view(z, {256, 512}), none{},
                                         where);
    });
    const std::size_t start = text.find("input 0: ") + 9;
    return text.substr(start, text.find('\n', start) - start);
  };
  CHECK(input(view(x, {256, 516}).slice(1, 0, 512)) == "16-byte accesses");
  CHECK(input(view(x, {256, 513}).slice(1, 0, 512)) ==
        "16-byte accesses where aligned, else narrower");
  CHECK(input(view(x + 1, {256, 512})) == "16-byte accesses where aligned, else narrower");
  CHECK(input(view(x, {256, 1})) == "one element repeats along each row");
  CHECK(input(view(x, {256, 512}, {1024, 2})) == "element by element");
  CHECK_THAT(input(view(x, {512, 256}).permute({1, 0})),
             ContainsSubstring("through shared memory, in runs of"));
}

TEST_CASE("a dry run tells how a walk holds each input", "[dry run]") {
  using lockstep::repeated;
  const view all(x, {256, 512});
  const view rows(y, {256, 1});
  const view columns(y, {512});
  const auto call = [](const auto&... inputs) {
    return listed([&](auto where) {
      return lockstep::transform_strided(tuple{inputs...}, view(z, {256, 512}), none{}, where);
    });
  };
  CHECK(call(all, rows, columns) == "launch 1: walk\n"
                                    "  64 x 128 threads, 24 registers\n"
                                    "  items in a packet: 4, rounds: 4\n"
                                    "  input 0: 16-byte accesses\n"
                                    "  input 1: one element repeats along each row\n"
                                    "  input 2: 16-byte accesses, once for all rounds\n"
                                    "  output 0: 16-byte accesses\n");
  const std::string per_row = "input 1: per row: one value for a whole packet\n";
  const std::string per_column = "per column: the same values in all rounds";
  CHECK_THAT(call(all, repeated{rows}),
             ContainsSubstring("per_row_walk") && ContainsSubstring(per_row));
  CHECK_THAT(call(all, repeated{columns}),
             ContainsSubstring("per_column_walk") &&
                 ContainsSubstring(per_column + ", from 16-byte accesses\n"));
  CHECK_THAT(call(all, repeated{all}), ContainsSubstring("direct"));
  CHECK_THAT(call(all, lockstep::coordinate{0}, lockstep::coordinate{1}),
             ContainsSubstring("mixed_walk") && ContainsSubstring(per_row) &&
                 ContainsSubstring("input 2: " + per_column + "\n"));
  // However wide it is.
  CHECK_THAT(call(all, view(reinterpret_cast<blob<48, 16>*>(y), {256, 1})),
             ContainsSubstring("items in a packet: 4,") && ContainsSubstring(per_row));
  CHECK_THAT(call(view(x, {9, 256, 512}).permute({1, 2, 0}).bundle<9>()),
             ContainsSubstring("items in a packet: 4,") &&
                 ContainsSubstring("input 0: 16-byte accesses\n"));
  CHECK_THAT(call(view(x, {256, 512, 8}).bundle<8>()),
             ContainsSubstring("items in a packet: 1,") &&
                 ContainsSubstring("input 0: 16-byte accesses\n"));
}

template <size_t... Slot>
std::string listed_after(std::index_sequence<Slot...> /*slots*/, const view<float>& last) {
  return listed([&](auto where) {
    return lockstep::transform_strided(tuple{view(x + 0 * Slot, {256, 512})..., last},
                                       view(z, {256, 512}), none{}, where);
  });
}

TEST_CASE("a misaligned input is gathered, also where no set of inputs has a bit for it",
          "[dry run]") {
  CHECK_THAT(listed_after(std::make_index_sequence<1>{}, view(y + 1, {512})),
             ContainsSubstring("input 1: element by element, once"));
  CHECK_THAT(listed_after(std::make_index_sequence<64>{}, view(y + 1, {512})),
             ContainsSubstring("input 64: element by element\n"));
}

TEST_CASE("a dry run lists folds, gathers, rows and batches", "[dry run]") {
  const view from(x, {64, 512});
  const view to(y, {64, 512});
  CHECK_THAT(listed([&](auto where) {
               return lockstep::transform_strided(from, lockstep::sum_to{view(y, {1, 512})}, none{},
                                                  where);
             }),
             ContainsSubstring("regular_folds") &&
                 ContainsSubstring("input 0: 16-byte accesses\n"));
  CHECK_THAT(listed([&](auto where) {
               return lockstep::transform_strided(from.take(0, reinterpret_cast<int*>(z), 64), to,
                                                  none{}, where);
             }),
             ContainsSubstring(": walk\n") && ContainsSubstring("input 0: 16-byte accesses\n"));
  const auto rows_of = [](view<float> in, view<float> out) {
    return listed([&](auto where) {
      return lockstep::transform_rows(in, out, lockstep::row_sum{none{}}, none{}, where);
    });
  };
  CHECK_THAT(rows_of(from, to),
             ContainsSubstring("walked_rows") && ContainsSubstring("input 0: 16-byte accesses\n"));
  CHECK_THAT(rows_of(from.slice(1, 0, 511), to.slice(1, 0, 511)),
             ContainsSubstring("regular_rows") && ContainsSubstring("input 0: through shared"));
  CHECK_THAT(rows_of(from.permute({1, 0}), to.permute({1, 0})),
             ContainsSubstring("held_rows") && ContainsSubstring("input 0: through shared"));
  float* const members[] = {x, y};
  const int sizes[] = {1000, 2000};
  CHECK_THAT(listed([&](auto where) {
               return lockstep::transform_batched(members, members, sizes, 2, none{}, where);
             }),
             EndsWith("output 0: 16-byte accesses where aligned, else narrower\n"));
}

TEST_CASE("a dry run lists padded views, taken terms and rows across axes", "[dry run]") {
  const view from(x, {64, 512});
  const view to(y, {64, 512});
  const std::string wide = "input 0: 16-byte accesses\n";
  CHECK_THAT(listed([&](auto where) {
               return lockstep::transform_strided(from.slice(0, 0, 62).pad(0, 1, 1, 0), to, none{},
                                                  where);
             }),
             ContainsSubstring(": walk\n") &&
                 ContainsSubstring("input 0: 16-byte accesses where aligned"));
  CHECK_THAT(listed([&](auto where) {
               return lockstep::transform_strided(
                   from.take(0, view(reinterpret_cast<int*>(z), {64, 4})),
                   lockstep::sum_to{to.reshape({64, 1, 512})}, none{}, where);
             }),
             ContainsSubstring("walked_folds") && ContainsSubstring(wide));
  CHECK_THAT(listed([&](auto where) {
               return lockstep::transform_rows(
                   from, to, lockstep::across({0}, lockstep::row_sum{none{}}), none{}, where);
             }),
             ContainsSubstring("across_columns") && ContainsSubstring("input 0: through shared") &&
                 EndsWith("output 0: 16-byte accesses\n"));
}

TEST_CASE("segments are scanned along memory, and walked across it", "[dry run]") {
  const auto sums_of = [](int width) {
    const lockstep::segments parts{0, reinterpret_cast<const int*>(z), 50};
    return listed([&](auto where) {
      return lockstep::transform_strided(
          view(x, {9000, width}),
          lockstep::sum_to{lockstep::per_segment{parts, view(y, {50, width})}}, none{}, where);
    });
  };
  CHECK_THAT(sums_of(1), ContainsSubstring("launch 1: scanned_segments") &&
                             ContainsSubstring("input 0: 16-byte accesses") &&
                             ContainsSubstring("launch 2: finishing"));
  CHECK_THAT(sums_of(64), ContainsSubstring("walked_segments") &&
                              ContainsSubstring("input 0: 16-byte accesses\n"));
  CHECK_THAT(sums_of(65), ContainsSubstring("item_segments") &&
                              ContainsSubstring("input 0: element by element"));
}

TEST_CASE("segments with very wide totals are walked along memory too", "[dry run]") {
  const lockstep::segments parts{0, reinterpret_cast<const int*>(z), 50};
  const auto sums = [&](std::int64_t k) {
    return lockstep::sum_to{
        lockstep::per_segment{parts, view(reinterpret_cast<double*>(y) + 50 * k, {50})}};
  };
  const auto plan_for = [](const auto& targets) {
    return listed([&](auto where) {
      return lockstep::transform_strided(view(x, {9000}), targets, none{}, where);
    });
  };
  CHECK_THAT(plan_for(tuple{sums(0), sums(1), sums(2)}),
             ContainsSubstring("launch 1: scanned_segments"));
  CHECK_THAT(plan_for(tuple{sums(0), sums(1), sums(2), sums(3)}),
             ContainsSubstring("launch 1: item_segments"));
}

TEST_CASE("rows leave the registers where one block would fill a multiprocessor", "[dry run]") {
  const auto rows_of = [](int rows, int length) {
    return [=](auto where) {
      return lockstep::transform_rows(view(x, {rows, length}), view(y, {rows, length}),
                                      lockstep::row_sum{none{}}, none{}, where);
    };
  };
  CHECK_THAT(listed<128>(rows_of(4096, 4096)), ContainsSubstring("walked_rows"));
  CHECK_THAT(listed<136>(rows_of(4096, 4096)), ContainsSubstring("regular_rows"));
  CHECK_THAT(listed<136>(rows_of(4096, 2048)), ContainsSubstring("walked_rows"));
  CHECK_THAT(listed<136>(rows_of(1, 1024)), ContainsSubstring("walked_rows"));
}

} // namespace test::dry_runs
