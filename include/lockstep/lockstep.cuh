// Everything but device_transform.cuh, dry_run.hpp and nvrtc.hpp.
#include "version.hpp" // ahead of the guard, so that a second version is noticed

#ifndef LOCKSTEP_LOCKSTEP_CUH
#  define LOCKSTEP_LOCKSTEP_CUH

#  include "dlpack.hpp"
#  include "fast_divide_by_constant.hpp"
#  include "transform.cuh"
#  include "transform_batched.cuh"
#  include "transform_rows.cuh"
#  include "transform_strided.cuh"
#  include "tuple.hpp"
#  include "unravel.hpp"

#endif // LOCKSTEP_LOCKSTEP_CUH
