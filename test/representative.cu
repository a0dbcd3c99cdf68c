// A cross-section of the GPU tests in one file, for the toolchains that do not build them all.
// NOLINTBEGIN(bugprone-suspicious-include)
#include "batched/refusals.cpp"
#include "divider/exact.cpp"
#include "facade.cu"
#include "flat/layouts.cpp"
#include "indexed/streams.cu"
#include "reduce/streams.cu"
#include "rows/streams.cu"
#include "segments/streams.cu"
#include "strided/cases.cpp"
#include "strided/mdspans.cpp"
// NOLINTEND(bugprone-suspicious-include)

#ifdef EXPECTED_CCCL
static_assert(CCCL_VERSION / 1000 == EXPECTED_CCCL, "another CCCL was found first");
#endif
