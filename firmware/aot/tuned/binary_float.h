// Float arithmetic on runs, for `broadcast`.
#pragma once

#include "aot/tuned/bounds.h"
#include "aot/tuned/broadcast.h"

namespace ptesim::aot::tuned {

PTESIM_TWINS(void add_floats(float* out, const float* a, const float* b, const Run& run,
                             const Bounds& bounds));
PTESIM_TWINS(void mul_floats(float* out, const float* a, const float* b, const Run& run,
                             const Bounds& bounds));
PTESIM_TWINS(void sub_floats(float* out, const float* a, const float* b, const Run& run,
                             const Bounds& bounds));
PTESIM_TWINS(void rsub_floats(float* out, const float* a, const float* b, const Run& run,
                              const Bounds& bounds));

}  // namespace ptesim::aot::tuned
