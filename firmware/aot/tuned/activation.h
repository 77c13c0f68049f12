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

namespace plain {
void clamp_floats(float* out, const float* in, int32_t count, const Bounds& bounds);
void leaky_relu_floats(float* out, const float* in, int32_t count, const float& slope);
void elu_floats(float* out, const float* in, int32_t count, const Elu& how);
void exp_floats(float* out, const float* in, int32_t count);
void sigmoid_floats(float* out, const float* in, int32_t count);
void tanh_floats(float* out, const float* in, int32_t count);
void gelu_floats(float* out, const float* in, int32_t count);
void gelu_tanh_floats(float* out, const float* in, int32_t count);
}  // namespace plain

namespace helium {
void clamp_floats(float* out, const float* in, int32_t count, const Bounds& bounds);
void leaky_relu_floats(float* out, const float* in, int32_t count, const float& slope);
void elu_floats(float* out, const float* in, int32_t count, const Elu& how);
void exp_floats(float* out, const float* in, int32_t count);
void sigmoid_floats(float* out, const float* in, int32_t count);
void tanh_floats(float* out, const float* in, int32_t count);
void gelu_floats(float* out, const float* in, int32_t count);
void gelu_tanh_floats(float* out, const float* in, int32_t count);
}  // namespace helium

}  // namespace ptesim::aot::tuned
