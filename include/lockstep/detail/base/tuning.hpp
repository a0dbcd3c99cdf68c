// The one tuning table: every number that was chosen by measurement.
#ifndef LOCKSTEP_DETAIL_BASE_TUNING_HPP
#define LOCKSTEP_DETAIL_BASE_TUNING_HPP
#pragma once

#include "basics.hpp"

LOCKSTEP_BEGIN
namespace detail {

// These shape the kernels, so they are the same for every GPU.

inline constexpr int max_block_threads = 384;
/// What such a block leaves a thread.
inline constexpr int crowded_registers = 168;
/// Leaves a thread all 255 registers.
inline constexpr int roomy_block_threads = 256;
/// The most threads that a kernel is launched with, and how many of its blocks must fit on a
/// multiprocessor, if that is not left to the compiler.
struct residency {
  int threads = roomy_block_threads;
  int blocks = 0;
};
/// Shared memory for a staged tile. Eight such blocks fit on a multiprocessor of an H100.
inline constexpr int staging_bytes = 24 * 1024;
/// Shared memory for the staged operands of a patch.
inline constexpr int patch_staging_bytes = 36 * 1024;

/// The threads of a block that folds, and the shared memory in which it joins their results.
inline constexpr int fold_threads = 256;
inline constexpr int fold_cell_bytes = 32 * 1024;
/// The most threads in a block that finishes totals.
inline constexpr int finishing_threads = 256;
/// A thread adds at most this many packets to its totals in turn, which bounds the rounding error.
inline constexpr int most_rounds = 64;

/// The threads of a block that works segments.
inline constexpr int segment_threads = 128;
/// How far ahead of the segment that it concludes a thread prefetches offsets.
inline constexpr int prefetched_segments = 1024;
/// The most bytes of accumulators in a thread that walks segments.
inline constexpr int walked_total_bytes = 64;
/// The most threads side by side in a block that joins the parts of segments.
inline constexpr int most_seam_width = 2;
/// One of them joins so many parts from before its block's, without help.
inline constexpr int few_tails = 4;
/// The most blocks in a cluster that every GPU with clusters can start, and that any can.
inline constexpr int portable_cluster_blocks = 8;
inline constexpr int max_cluster_blocks = 16;
/// So many start as soon in clusters of 1 as in none.
inline constexpr int few_blocks = 128;
/// The most threads in a block that works rows.
inline constexpr int max_row_threads = 256;
/// The most shared memory that a plan gives a block. Two fit on a multiprocessor of an H100.
inline constexpr int max_planned_shared = 112 * 1024;

/// Words in the table of a short batch. A launch costs the host more for each byte of parameters.
inline constexpr int short_table_words = 480;
/// With fewer items, waking OpenMP's threads costs more than it saves.
inline constexpr int min_threaded_items = 1 << 15;
/// A threaded call is cut into this many grains, of which each thread gets a range.
inline constexpr int host_grains = 1024;
/// Items in a tile of the CPU whose operands disagree on the fastest axis. It stays in the first
/// cache.
inline constexpr int host_crossed_tile_items = 1024;
/// Threads get tiles of about this many items or more, which pay for finding the tile.
inline constexpr int host_least_tile_items = 512;
/// Packets in a row from which most warps agree that theirs lie amid it.
inline constexpr int long_row_packets = 32;
/// An output with runs of this many bytes writes few enough sectors in part.
inline constexpr int long_run_bytes = 256;

/// A box whose offsets do not fit 32 bits is cut in two only if it has more items than this.
inline constexpr int64_t min_cut_items = 1 << 28;

/// The most that a thread holds of one input, in a packet of a strided call.
inline constexpr int most_packet_bytes = 64;
/// The most that a walking thread holds of all inputs, unless their accesses would then be narrow.
inline constexpr int most_held_bytes = 224;
/// The same where each packet has to be located.
inline constexpr int most_located_bytes = 128;
/// Larger bundles are worked one at a time.
inline constexpr int most_wide_bundle = 9;
/// An input with wider elements is taken for parameters, not data.
inline constexpr int most_data_bytes = 8;
/// From this many operands on, a call has a kernel that walks by items.
inline constexpr int many_operands = 4;

/// The most items in a packet that iterators read. Each load of a warp then touches two lines at
/// most.
LOCKSTEP_HOST_DEVICE constexpr int fetched_packet_items(int item_bytes) {
  return item_bytes <= 2 ? 4 : item_bytes <= 4 ? 2 : 1;
}

/// How many packets a thread loads before it uses the first. With full-width packets, a second one
/// costs more in registers and code than it gains.
LOCKSTEP_HOST_DEVICE constexpr int packets_in_flight(int packet_items, int input_bytes) {
  return packet_items > 1 || input_bytes >= 16 ? 1 : 4;
}

/// The same for packets that come from shared memory.
inline constexpr int staged_packets_in_flight = 2;

/// The same in a call that reduces, whose threads are fewer and work many packets each, and in one
/// that reads through iterators.
LOCKSTEP_HOST_DEVICE constexpr int eager_packets_in_flight(int packet_input_bytes) {
  return smaller(larger(64 / larger(packet_input_bytes, 1), 1), 4);
}

/// The same for rows, which may be read where they lie. From shared memory, a second packet gains
/// less than its registers cost.
LOCKSTEP_HOST_DEVICE constexpr int row_packets_in_flight(bool may_stream) {
  return may_stream ? 2 : 1;
}

/// The same for a summary's pass over rows across axes. A total takes all its terms of those
/// packets at once, and has `terms` in each.
LOCKSTEP_HOST_DEVICE constexpr int across_packets_in_flight(int packet_input_bytes, int terms) {
  return terms > 1 || packet_input_bytes > 96 ? 2 : packet_input_bytes > 12 ? 4 : 8;
}
/// A thread of such a pass hands its totals on after about this many terms.
inline constexpr int most_row_terms = 256;

/// The packets of a row that a thread keeps in registers, given the bytes of their inputs and
/// totals.
LOCKSTEP_HOST_DEVICE constexpr int walked_row_packets(int packet_bytes) {
  return packet_bytes <= 80 ? 4 : 2;
}
/// The same where they are single items, of which a packet would have so many.
LOCKSTEP_HOST_DEVICE constexpr int walked_row_items(int packet_items) {
  return smaller(2 * packet_items, 8);
}
/// The most bytes in one of those, and in all that it keeps of `per_item`.
inline constexpr int most_walked_packet_bytes = 192;
inline constexpr int most_made_bytes = 256;

/// The same for a walk by items, or by the words of addressed tensors.
LOCKSTEP_HOST_DEVICE constexpr int narrow_packets_in_flight(int input_bytes) {
  return input_bytes > 32 ? 1 : 2;
}

/// The same for a thread that has all terms of its totals.
LOCKSTEP_HOST_DEVICE constexpr int folded_packets_in_flight(int packet_input_bytes) {
  return packet_input_bytes <= 24 ? 8 : packet_input_bytes <= 48 ? 4 : 2;
}

/// The cells of a window that a thread scans. They have 64 bytes of totals, or more for as many
/// bytes of inputs.
LOCKSTEP_HOST_DEVICE constexpr int scanned_run(int input_bytes, int total_bytes) {
  const int total = larger(total_bytes, 4);
  return 1 << floor_log2(
             larger(larger(smaller(64 / larger(input_bytes, 4), 192 / total), 64 / total), 1));
}

/// The packets of those that it loads at once, out of `all`.
LOCKSTEP_HOST_DEVICE constexpr int scanned_packets_in_flight(int packet_input_bytes, int all) {
  return 1 << floor_log2(larger(smaller(smaller(64 / larger(packet_input_bytes, 1), 8), all), 1));
}

/// For one input and its totals. As for folds, the assembler would take a few registers too many.
LOCKSTEP_HOST_DEVICE constexpr int resident_scanning_blocks(int input_bytes, int total_bytes) {
  return input_bytes <= 4 && total_bytes <= 4 ? 10 : 0;
}

/// The columns for each thread that joins the parts of segments.
LOCKSTEP_HOST_DEVICE constexpr int seam_run(int total_bytes) {
  return larger(16 / larger(total_bytes, 4), 1);
}

/// Locating packets takes registers too.
inline constexpr int located_packets_in_flight = 2;

/// Left alone, the assembler gives the regular folding kernel a few registers too many for a fourth
/// block. That one is demanded if a thread's packets and accumulators leave the op half of its own.
LOCKSTEP_HOST_DEVICE constexpr int resident_folding_blocks(int held_bytes, bool stores) {
  return !stores && held_bytes <= 128 ? 4 : 0;
}

/// Linear tiles prefetch instead, which seldom pays in patches.
LOCKSTEP_HOST_DEVICE constexpr int strided_packets_in_flight(int packet_items, int operands,
                                                             bool patches) {
  return operands > 4 ? 1 : packet_items == 1 ? 4 : patches ? 2 : 1;
}

/// Whether the next kernel is released only after a thread's work, given the bytes of all operands
/// in one packet. Heavy packets mean few blocks, which an early successor spreads unevenly.
LOCKSTEP_HOST_DEVICE constexpr bool releases_late(int packet_bytes) {
  return packet_bytes > 96;
}

struct device_facts {
  int ordinal;
  int multiprocessors;
  int l2_bytes;
  int block_threads = max_block_threads; // the most that the kernels were compiled for
  /// Whether a kernel could not touch the memory at an address. Null where nothing can tell.
  bool (*is_beyond_reach)(uint64_t address) = nullptr;
  // Only calls over rows ask for these.
  int shared_bytes = 0;   // the most that a block may have
  int cluster_blocks = 1; // the most in a cluster
};

/// Measured on sm_90. Other GPUs get the same values until they are measured.
struct tuning {
  int block_threads = 256;
  /// Bytes of all operands in a tile. With fewer, blocks cannot be started fast enough; with more,
  /// the accesses of neighbouring blocks drift apart in device memory.
  int streaming_tile_bytes = 8 * 1024;
  /// Blocks of half the threads are a little faster still, as long as their tile has this much.
  int narrow_tile_bytes = 6 * 1024;
  /// Packets for each thread of such a block, where bits or random numbers lengthen its set-up.
  int bitwise_packets = 2;
  /// A staged tile from device memory. One in L2 takes all of staging_bytes.
  int staged_tile_bytes = 18 * 1024;
  /// Input bytes that one block prefetches for its neighbours. Device memory serves long runs best.
  int prefetch_bytes = 16 * 1024;
  /// Bytes in a tile of a call that fits in L2, which runs faster.
  int cached_tile_bytes = 12 * 1024;
  /// Packets for each thread of a cached call that rearranges bytes, to share the block's set-up.
  int rearranging_packets = 2;
  /// Small calls get smaller blocks, until each multiprocessor has about this many.
  int small_blocks_per_multiprocessor = 4;
  int min_block_threads = 128;
  /// Tiles that take several rounds shrink until each multiprocessor has this many.
  int min_tiles_per_multiprocessor = 2;
  /// A call that moves at most this much for each multiprocessor is bound by latency.
  int brief_bytes = 48 * 1024;

  /// The most blocks on each multiprocessor for a count that lies in memory. Each takes a
  /// nanosecond even if it has no items.
  int counted_blocks = 40;
  /// A call that only stores gets narrow tiles up to so many bytes for each multiprocessor.
  int brief_storing_bytes = 32 * 1024;
  /// A kernel with more registers is heavy. If staged, its threads get up to so many rounds, while
  /// each multiprocessor keeps `heavy_tiles`.
  int heavy_registers = 128;
  int heavy_staged_rounds = 8;
  int heavy_tiles = 32;

  int linear_threads = 128;
  /// Packets for each thread of a linear tile. With more, the prefetched lines leave L2 before they
  /// are used.
  int linear_packets = 2;
  /// Gathering keeps a thread from memory for longer, so more has to be on its way.
  int gathering_packets = 3;
  int walk_threads = 128;
  /// Walks shorten until each multiprocessor has this many blocks.
  int walks_per_multiprocessor = 4;
  /// The rounds of a walk: with up to three operands; with more; with few bytes in a round, or
  /// `heavy_kept_bytes` to keep; with an input to gather first, or in single narrow items.
  int light_rounds = 2;
  int walk_rounds = 4;
  int keeping_rounds = 8;
  int longest_walk = 16;
  int heavy_kept_bytes = 64;
  /// So many padded axes, in all inputs, count as heavy too.
  int many_edges = 3;
  /// A thread that walks by items moves at most this much.
  int item_walk_bytes = 256;
  /// Short rows are worked side by side, until so many threads have consecutive packets. More of
  /// them where rows are taken, and may be odd.
  int walk_run_threads = 128;
  int taken_run_threads = 1024;
  /// What the threads of a multiprocessor prefetch. With more, it leaves L2 before it is used.
  int prefetched_walk_bytes = 120 * 1024;
  /// A smaller broadcast input is not prefetched. Nor is one that another leads by at most
  /// `shifted_bytes`.
  int cached_input_bytes = 4 << 20;
  int shifted_bytes = 8 << 20;
  /// Rows of this many single items are padded to whole warps.
  int min_padded_row_items = 256;
  /// A call walks by items if this many arrays have no aligned packets, and sooner if it has
  /// `many_arrays`.
  int min_misfits = 3;
  int many_arrays = 5;
  /// Walks with bits or random numbers, and no indices, are bound by instructions. Fewer threads
  /// share their set-up.
  int bitwise_walk_threads = 64;
  /// Gathers and scatters whose packets are a word or an item. Where indices pick less than a line
  /// each, memory serves small tiles best.
  int narrow_threads = 256;
  int narrow_rounds = 8;
  int sparse_rounds = 4;
  /// The least of a long taken row that is worked before the next row.
  int panel_bytes = 4096;

  /// A patch holds at most this much of the operands that cross it, or of its widest output. With
  /// fewer, a block's set-up weighs more; with more, so does the last wave.
  int patch_bytes = 32 * 1024;
  /// The bytes that it prefetches. With more, they leave L2 before they are used.
  int prefetched_patch_bytes = 32 * 1024;
  /// A box with fewer items gets linear tiles.
  int min_patch_items = 512;
  /// So does one whose operands all agree on an order for this long.
  int linear_run_bytes = 64;
  /// Misaligned output rows of words are sheared from this length on.
  int min_sheared_row_packets = 8;
  /// What an input's run counts for, beside 16 for an output's. Short stores cost more.
  int input_run_worth = 24;
  /// A line goes on along the next axis until it has this many packets, or more if it has singles.
  int even_line_packets = 16;
  int odd_line_packets = 64;
  /// Neighbours in one line, where packets have 16 items.
  int line_threads = 8;
  /// Sheared patches overlap if a line has this many, and by at most a part in `overlap_ratio`.
  /// With `sector_patches`, they meet at whole sectors.
  int min_overlapping_patches = 4;
  int overlap_ratio = 3;
  int sector_patches = 12;
  /// A run of this length is cut short, rather than have threads crowd its banks.
  int min_run_bytes = 48;
  /// A shorter one is copied by items, so many for each thread.
  int min_run_items = 8;
  int copier_items = 8;

  /// Larger than a flat tile, to pay for finding the member.
  int batch_tile_bytes = 16 * 1024;
  /// Blocks shrink until the average member has this many packets for each thread.
  double member_packets = 2;
  /// A batch is staged if more than this part of its items is in misaligned members.
  double misaligned_fraction = 0.125;

  /// Bytes of all operands in a flat or batched tile of a call that reduces.
  int reducing_tile_bytes = 64 * 1024;
  /// Blocks that leave partial totals. More take longer to finish; fewer end unevenly.
  int most_partials = 16384;
  /// One block works this many tiles sooner than a second kernel could finish them.
  int lone_block_tiles = 3;
  /// Partials that a thread of the finishing kernel should load, at most.
  int finishing_loads = 8;
  /// Sections that fill the GPU evenly without being split.
  int ample_sections = 2048;
  /// Bytes of all operands in a folding tile, and bounds on the packets for each thread: the fewest
  /// in any tile, and the most in a sheet.
  int fold_tile_bytes = 256 * 1024;
  int min_fold_rounds = 4;
  int sheet_rounds = 8;
  /// What a thread that has to gather its packets is worth, beside one with wide accesses.
  double misaligned_worth = 0.6;
  /// What it costs, in packets, that a team starts somewhere else in memory.
  int team_cost_packets = 4;
  /// Rows of up to this many packets are summed in shared memory, and longer ones in registers.
  int sheet_row_packets = 16;
  /// With this many far terms, long runs of near terms are cut into pieces.
  int min_piece_rows = 8;
  /// A team of a folding tile has at least this many packets.
  int min_team_packets = 4;

  /// How many items the end of a segment counts for, in a share that is scanned.
  int scanned_end_items = 4;
  /// About so many offsets are prefetched, for the first steps of the searches.
  int prefetched_probes = 1 << 15;
  /// So few columns are scanned one by one even if they lie side by side, but only if they have
  /// `min_scanned_items`.
  int few_columns = 4;
  int min_scanned_items = 512;
  /// Totals with wider cells are walked, up to a third faster, unless the call also stores items.
  int widest_scanned_total = 24;
  /// What the blocks of a multiprocessor have together.
  int multiprocessor_shared_bytes = 228 * 1024;
  /// The fewest items and ends in a share that is walked.
  int min_walked_share = 8;
  /// A walked segment is not cut if a share could hold so many of its length.
  int uncut_parts = 8;
  /// To have room for cutting segments, a call makes do with down to this part of its shares.
  int share_thrift = 8;

  /// The least in a block of rows that wait in registers. Half as many, if those still move
  /// `streaming_tile_bytes`, and all that a block may have, if it leaves partial totals.
  int walked_row_threads = 128;
  /// Such a thread works further rows until it has moved about this many bytes. With more than
  /// `light_registers` threads are few, and have to prefetch their next rows.
  int walked_thread_bytes = 128;
  int light_registers = 64;
  int prefetching_thread_bytes = 512;

  /// Longer rows stay in registers only while each multiprocessor has at most so many blocks.
  int walked_cluster_blocks = 2;
  /// Threads on each multiprocessor that a small call spreads its packets over.
  int busy_walked_threads = 512;
  /// Rounds are added only while each multiprocessor keeps this many blocks.
  int walked_row_blocks = 16;
  /// Teams of so many threads take consecutive rows, if they look up indices.
  int following_teammates = 4;

  /// The most bytes of a row for one thread, and that limit in the smallest calls. With fewer,
  /// joining the threads' totals takes too many of their instructions.
  int thread_bytes = 256;
  int min_thread_bytes = 32;
  /// Threads work further rows until they have about this many bytes. Fewer where the tile's set-up
  /// matters less than its size: with one summary, or with packets that lie unaligned.
  int row_thread_bytes = 176;
  int light_thread_bytes = 112;
  /// The least in a block, and the least where its rows share inputs or runs of memory.
  int min_row_threads = 64;
  int joint_row_threads = 128;
  /// Threads on each multiprocessor that a small call spreads its rows over.
  int busy_row_threads = 512;
  /// Longer rows are cut into pieces with this much shared memory, if the GPU has clusters.
  int piece_shared_bytes = 56 * 1024;
  /// Such a piece has at most this much of the inputs that stream, so that its team is small.
  int piece_bytes = 32 * 1024;
  /// Rows that are read only once stay in memory, if that gives each multiprocessor this many
  /// blocks. A thread has at most so many of their packets.
  int streaming_blocks = 8;
  int streamed_packets = 128;
  /// Rows are not cut into smaller pieces just to fill the GPU.
  int min_piece_bytes = 16 * 1024;
  /// Pieces of this many items are cut at multiples of `piece_grain`.
  int long_piece_items = 1024;
  int piece_grain = 128;
  /// Items along an axis of rows from which its tiles are worth a block.
  int min_row_tile_items = 2048;
  /// Rows with this many packets start them at aligned addresses.
  int min_sheared_packets = 4;
  /// A team whose packets are this many bytes in a run stores them directly, whatever their
  /// alignment.
  int direct_store_bytes = 1024;
  /// Runs of this many bytes are staged by bulk copy.
  int min_bulk_bytes = 1024;
  /// The run that a tile should have in an operand whose rows lie side by side.
  int across_bytes = 128;
  /// Blocks for each multiprocessor in a call that rereads its rows.
  int reread_blocks = 32;
  int reread_threads = 128;

  /// A block of rows across axes, and what each of its threads holds.
  int across_threads = 128;
  int across_thread_bytes = 320;
  /// Their runs, where `across_bytes` would be too many to hold, and where each pass reads them.
  int short_across_bytes = 64;
  int streamed_across_bytes = 512;
  /// The shared memory in which threads join their totals, and the most that one level may need.
  int across_cell_bytes = 6 * 1024;
  int most_front_bytes = 28 * 1024;
  /// Blocks for each multiprocessor in a relay of such rows, and their chunks in its last launch.
  int relayed_blocks = 8;
  int mapped_chunks = 2;
  /// Where packets mix rows, the blocks of a cluster have at most so many rows between them, and
  /// items in their fronts. More take longer to join than to read twice.
  int most_exchanged_rows = 64;
  int most_exchanged_items = 768;
  /// Up to so many items for each multiprocessor, the tiles of a matrix are walked as rows.
  int walked_tile_items = 64 * 1024;
};

LOCKSTEP_HOST_DEVICE constexpr tuning tuning_for([[maybe_unused]] const device_facts& device) {
  return {};
}

} // namespace detail
LOCKSTEP_END

#endif // LOCKSTEP_DETAIL_BASE_TUNING_HPP
