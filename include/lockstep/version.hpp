// The library's version. This file has no include guard: every public header reads it first, so
// that two versions in one translation unit meet the #error below instead of mixing.

#ifndef LOCKSTEP_VERSION
#  define LOCKSTEP_VERSION_MAJOR 0
#  define LOCKSTEP_VERSION_MINOR 3
#  define LOCKSTEP_VERSION_PATCH 0
/// One number for comparisons: 1.2.3 is 10203.
#  define LOCKSTEP_VERSION                                                                         \
    (LOCKSTEP_VERSION_MAJOR * 10000 + LOCKSTEP_VERSION_MINOR * 100 + LOCKSTEP_VERSION_PATCH)
#endif

#if LOCKSTEP_VERSION != 300
#  error "lockstep: two different versions are included in one translation unit"
#endif
