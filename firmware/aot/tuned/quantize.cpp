#include "aot/tuned/quantize.h"

#include "aot/tuned/bounds.h"

namespace ptesim::aot::tuned {

namespace plain {
namespace {

template <typename T>
void quantize_to(T* out, const float* in, int32_t count, const Quantization& how) {
  const Bounds bounds{static_cast<float>(how.low), static_cast<float>(how.high)};
  for (int32_t i = 0; i < count; ++i) {
    const float level = __builtin_rintf(in[i] * how.inverse_scale) + how.zero_point;
    out[i] = static_cast<T>(bounded(__builtin_isnan(level) ? 0.0f : level, bounds));
  }
}

template <typename T>
void dequantize_from(float* out, const T* in, int32_t count, const Dequantization& how) {
  for (int32_t i = 0; i < count; ++i) out[i] = (in[i] - how.zero_point) * how.scale;
}

}  // namespace

void quantize(int8_t* out, const float* in, int32_t count, const Quantization& how) {
  quantize_to(out, in, count, how);
}

void quantize(int16_t* out, const float* in, int32_t count, const Quantization& how) {
  quantize_to(out, in, count, how);
}

void dequantize(float* out, const int8_t* in, int32_t count, const Dequantization& how) {
  dequantize_from(out, in, count, how);
}

void dequantize(float* out, const int16_t* in, int32_t count, const Dequantization& how) {
  dequantize_from(out, in, count, how);
}

}  // namespace plain

#if PTESIM_HELIUM
namespace helium {

asm(R"(
.macro quantize store, step
  push {r4-r6, lr}
  ldm r3, {r3-r6}
  vdup.32 q2, r5
  vdup.32 q3, r6
  wlstp.32 lr, r2, 2f
1:
  vldrw.u32 q0, [r1], #16
  vmul.f32 q0, q0, r3
  vrintn.f32 q0, q0
  vadd.f32 q0, q0, r4
  vcvt.s32.f32 q0, q0
  vmax.s32 q0, q0, q2
  vmin.s32 q0, q0, q3
  \store q0, [r0], #\step
  letp lr, 1b
2:
  pop {r4-r6, pc}
.endm

.macro dequantize load, step
  push {r4, lr}
  ldm r3, {r3, r4}
  wlstp.32 lr, r2, 2f
1:
  \load q0, [r1], #\step
  vcvt.f32.s32 q0, q0
  vsub.f32 q0, q0, r4
  vmul.f32 q0, q0, r3
  vstrw.32 q0, [r0], #16
  letp lr, 1b
2:
  pop {r4, pc}
.endm
)");

[[gnu::naked]] void quantize(int8_t*, const float*, int32_t, const Quantization&) {
  asm("quantize vstrb.32, 4");
}

[[gnu::naked]] void quantize(int16_t*, const float*, int32_t, const Quantization&) {
  asm("quantize vstrh.32, 8");
}

[[gnu::naked]] void dequantize(float*, const int8_t*, int32_t, const Dequantization&) {
  asm("dequantize vldrb.s32, 4");
}

[[gnu::naked]] void dequantize(float*, const int16_t*, int32_t, const Dequantization&) {
  asm("dequantize vldrh.s32, 8");
}

}  // namespace helium
#endif

}  // namespace ptesim::aot::tuned
