// Float arithmetic on runs, for `broadcast`.
#pragma once

#include "aot/tuned/bounds.h"
#include "aot/tuned/broadcast.h"

namespace ptesim::aot::tuned {

namespace plain {
void add_floats(float* out, const float* a, const float* b, const Run& run, const Bounds& bounds);
void mul_floats(float* out, const float* a, const float* b, const Run& run, const Bounds& bounds);
void sub_floats(float* out, const float* a, const float* b, const Run& run, const Bounds& bounds);
void rsub_floats(float* out, const float* a, const float* b, const Run& run, const Bounds& bounds);
}  // namespace plain

namespace helium {
void add_floats(float* out, const float* a, const float* b, const Run& run, const Bounds& bounds);
void mul_floats(float* out, const float* a, const float* b, const Run& run, const Bounds& bounds);
void sub_floats(float* out, const float* a, const float* b, const Run& run, const Bounds& bounds);
void rsub_floats(float* out, const float* a, const float* b, const Run& run, const Bounds& bounds);
}  // namespace helium

}  // namespace ptesim::aot::tuned
