// All that the name of a kernel can mention. NVRTC reads this, and has no standard library.
#ifndef LOCKSTEP_DETAIL_NVRTC_KERNELS_CUH
#define LOCKSTEP_DETAIL_NVRTC_KERNELS_CUH

#include "../across/schedule.hpp"
#include "../addressed/atomic.hpp"
#include "../addressed/bundle.hpp"
#include "../addressed/padded.hpp"
#include "../batch/map.hpp"
#include "../batch/policy.hpp"
#include "../device/kernel.cuh"
#include "../fold/policy.hpp"
#include "../fold/walk.hpp"
#include "../operand/discard.hpp"
#include "../operand/iterator.hpp"
#include "../operand/member_view.hpp"
#include "../operand/packed.hpp"
#include "../operand/per_array.hpp"
#include "../operand/per_row.hpp"
#include "../operand/pointer_list.hpp"
#include "../operand/position.hpp"
#include "../operand/random.hpp"
#include "../operand/repeated.hpp"
#include "../operand/scalar.hpp"
#include "../operand/zip.hpp"
#include "../row_walk/policy.hpp"
#include "../rows/policy.hpp"
#include "../rows/record.hpp"
#include "../strided/policy.hpp"
#include "with_values.hpp"

#endif // LOCKSTEP_DETAIL_NVRTC_KERNELS_CUH
