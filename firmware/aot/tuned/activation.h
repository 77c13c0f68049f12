// Float functions of each element of a run.
#pragma once

#include "aot/tuned/bounds.h"

namespace ptesim::aot::tuned {

// x * positive where x > 0, else (exp(x * rate) - 1) * negative, for a rate above 0.
struct Elu {
  float positive;
  float negative;
  float rate;
};

PTESIM_TWINS(void clamp_floats(float* out, const float* in, int32_t count, const Bounds& bounds));
PTESIM_TWINS(void leaky_relu_floats(float* out, const float* in, int32_t count,
                                    const float& slope));
PTESIM_TWINS(void elu_floats(float* out, const float* in, int32_t count, const Elu& how));
PTESIM_TWINS(void exp_floats(float* out, const float* in, int32_t count));
PTESIM_TWINS(void sigmoid_floats(float* out, const float* in, int32_t count));
PTESIM_TWINS(void tanh_floats(float* out, const float* in, int32_t count));
PTESIM_TWINS(void gelu_floats(float* out, const float* in, int32_t count));
PTESIM_TWINS(void gelu_tanh_floats(float* out, const float* in, int32_t count));

}  // namespace ptesim::aot::tuned
