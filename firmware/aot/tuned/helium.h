// Each inner routine here exists twice with one signature: in `plain`, as the C++ that defines it,
// and in `helium`, as assembly. `best` names the one that this processor runs.
//
// Assembly, because GCC 12 makes no tail-predicated loops of intrinsics, spills their
// accumulators, and takes longer to parse arm_mve.h than to build the rest of a model.
#pragma once

#include <cstdint>

#if defined(__ARM_FEATURE_MVE) && (__ARM_FEATURE_MVE & 2)
#define PTESIM_HELIUM 1
#else
#define PTESIM_HELIUM 0
#endif

// Declares both.
#define PTESIM_TWINS(...) \
  namespace plain {       \
  __VA_ARGS__;            \
  }                       \
  namespace helium {      \
  __VA_ARGS__;            \
  }                       \
  static_assert(true)

namespace ptesim::aot::tuned {

namespace plain {}
namespace helium {}

#if PTESIM_HELIUM
namespace best = helium;

// Routines are naked functions: arguments come in r0 to r3, then on the stack. They read their
// records with ldm and ldrd, so the order of a record's fields matters.
asm(R"(
.macro enter
  push {r4-r11, lr}
  vpush {d8-d15}
.endm

.macro leave
  vpop {d8-d15}
  pop {r4-r11, pc}
.endm

@ s0 becomes the sum of the floats in q0.
.macro sum_lanes
  vadd.f32 s0, s0, s1
  vadd.f32 s2, s2, s3
  vadd.f32 s0, s0, s2
.endm

@ The fifth argument, after `enter`.
.macro fifth_argument register
  ldr \register, [sp, #100]
.endm
)");
#else
namespace best = plain;
#endif

}  // namespace ptesim::aot::tuned
