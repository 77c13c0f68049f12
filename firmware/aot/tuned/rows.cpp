#include "aot/tuned/rows.h"

#include "aot/tuned/exponential.h"

namespace ptesim::aot::tuned {
namespace {

// A long row is summed in parts, since a float sum of a great many terms loses the later ones.
template <typename Part>
float sum_in_parts(int32_t length, Part part) {
  constexpr int32_t kPart = 2048;
  float total = 0;
  for (int32_t first = 0; first < length; first += kPart) {
    float sum;
    part(&sum, first, length - first < kPart ? length - first : kPart);
    total += sum;
  }
  return total;
}

inline float row_sum(const float* in, int32_t length) {
  return sum_in_parts(length, [&](float* sum, int32_t first, int32_t count) {
    best::find_sum(sum, in + first, count);
  });
}

inline float exp_sum(float* out, const float* in, int32_t length, const float& most) {
  return sum_in_parts(length, [&](float* sum, int32_t first, int32_t count) {
    best::exp_below(out + first, in + first, count, most, sum);
  });
}

}  // namespace

void softmax_rows(float* out, const float* in, int32_t rows, int32_t length, bool safe) {
  for (; rows > 0; --rows, in += length, out += length) {
    float most;
    best::find_most(&most, in, length);
    if (safe && most == -__builtin_inff()) most = 0;
    const float sum = exp_sum(out, in, length, most);
    best::apply_affine(out, out, length, {0, sum == 0 ? 0 : 1 / sum});
  }
}

// Two subtractions, since the sum's logarithm would vanish beside a large maximum.
void log_softmax_rows(float* out, const float* in, int32_t rows, int32_t length) {
  for (; rows > 0; --rows, in += length, out += length) {
    float most;
    best::find_most(&most, in, length);
    const float sum = exp_sum(out, in, length, most);
    best::apply_affine(out, in, length, {-most, 1});
    best::apply_affine(out, out, length, {-__builtin_logf(sum), 1});
  }
}

void sum_rows(float* out, const float* in, int32_t rows, int32_t length, float divisor) {
  for (; rows > 0; --rows, in += length) *out++ = row_sum(in, length) / divisor;
}

void normalize_rows(float* out, const float* in, const float* weight, const float* bias,
                    int32_t rows, int32_t length, float epsilon) {
  for (; rows > 0; --rows, in += length, out += length) {
    const float mean = row_sum(in, length) / length;
    const float squares = sum_in_parts(length, [&](float* sum, int32_t first, int32_t count) {
      best::find_squares(sum, in + first, count, mean);
    });
    best::apply_affine(out, in, length, {-mean, 1 / __builtin_sqrtf(squares / length + epsilon)});
    best::weigh(out, weight, bias, length);
  }
}

namespace plain {
namespace {

// Four partial sums, as the lanes of a vector have.
template <typename Term>
float sum_of(int32_t count, Term term) {
  float sums[4] = {};
  for (int32_t i = 0; i < count; ++i) sums[i % 4] += term(i);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

}  // namespace

void find_most(float* most, const float* in, int32_t count) {
  *most = -__builtin_inff();
  for (int32_t i = 0; i < count; ++i) *most = in[i] > *most ? in[i] : *most;
}

void find_sum(float* sum, const float* in, int32_t count) {
  *sum = sum_of(count, [&](int32_t i) { return in[i]; });
}

void find_squares(float* sum, const float* in, int32_t count, const float& centre) {
  *sum = sum_of(count, [&](int32_t i) { return (in[i] - centre) * (in[i] - centre); });
}

void exp_below(float* out, const float* in, int32_t count, const float& most, float* sum) {
  *sum = sum_of(count, [&](int32_t i) { return out[i] = __builtin_expf(in[i] - most); });
}

void apply_affine(float* out, const float* in, int32_t count, const Affine& affine) {
  for (int32_t i = 0; i < count; ++i) out[i] = (in[i] + affine.offset) * affine.scale;
}

void weigh(float* row, const float* weight, const float* bias, int32_t count) {
  for (int32_t i = 0; i < count; ++i) row[i] = row[i] * weight[i] + bias[i];
}

}  // namespace plain

#if PTESIM_HELIUM
namespace helium {

[[gnu::naked]] void find_most(float*, const float*, int32_t) {
  asm(R"(
    push {r4, lr}
    movs r3, #0
    movt r3, #0xff80              @ minus infinity
    vdup.32 q0, r3
    dlstp.32 lr, r2
  1:
    vldrw.u32 q1, [r1], #16
    vmaxnm.f32 q0, q0, q1
    letp lr, 1b
    vmaxnmv.f32 r3, q0
    str r3, [r0]
    pop {r4, pc}
  )");
}

[[gnu::naked]] void find_sum(float*, const float*, int32_t) {
  asm(R"(
    push {r4, lr}
    vmov.i32 q0, #0
    dlstp.32 lr, r2
  1:
    vldrw.u32 q1, [r1], #16
    vadd.f32 q0, q0, q1
    letp lr, 1b
    sum_lanes
    vstr s0, [r0]
    pop {r4, pc}
  )");
}

[[gnu::naked]] void find_squares(float*, const float*, int32_t, const float&) {
  asm(R"(
    push {r4, lr}
    ldr r3, [r3]
    vmov.i32 q0, #0
    dlstp.32 lr, r2
  1:
    vldrw.u32 q1, [r1], #16
    vsub.f32 q1, q1, r3
    vfma.f32 q0, q1, q1
    letp lr, 1b
    sum_lanes
    vstr s0, [r0]
    pop {r4, pc}
  )");
}

[[gnu::naked]] void exp_below(float*, const float*, int32_t, const float&, float*) {
  asm(R"(
    enter
    prepare_decay 1.44269504, 88.03
    ldr r3, [r3]
    vdup.32 q5, r3
    vmov.i32 q0, #0
    dlstp.32 lr, r2
  1:
    vldrw.u32 q1, [r1], #16
    vsub.f32 q1, q5, q1
    decay q2, q1, q3
    vstrw.32 q2, [r0], #16
    vadd.f32 q0, q0, q2
    letp lr, 1b
    fifth_argument r0
    sum_lanes
    vstr s0, [r0]
    leave
  )");
}

[[gnu::naked]] void apply_affine(float*, const float*, int32_t, const Affine&) {
  asm(R"(
    push {r4, lr}
    ldm r3, {r3, r4}
    dlstp.32 lr, r2
  1:
    vldrw.u32 q0, [r1], #16
    vadd.f32 q0, q0, r3
    vmul.f32 q0, q0, r4
    vstrw.32 q0, [r0], #16
    letp lr, 1b
    pop {r4, pc}
  )");
}

[[gnu::naked]] void weigh(float*, const float*, const float*, int32_t) {
  asm(R"(
    push {r4, lr}
    dlstp.32 lr, r3
  1:
    vldrw.u32 q0, [r0]
    vldrw.u32 q1, [r1], #16
    vldrw.u32 q2, [r2], #16
    vfma.f32 q2, q0, q1
    vstrw.32 q2, [r0], #16
    letp lr, 1b
    pop {r4, pc}
  )");
}

}  // namespace helium
#endif

}  // namespace ptesim::aot::tuned
