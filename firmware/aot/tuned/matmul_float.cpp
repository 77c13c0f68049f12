#include "aot/tuned/matmul_float.h"

namespace ptesim::aot::tuned {

constexpr Bounds kUnbounded{-__builtin_inff(), __builtin_inff()};

void multiply_batches(float* out, const float* left, const float* right,
                      const FloatBatches& batches, float* panels, int32_t packed_columns) {
  const int32_t columns = batches.right.columns;
  StridedMatrix part = batches.right;
  for (int32_t first = 0; first < columns; first += packed_columns) {
    part.columns = columns - first < packed_columns ? columns - first : packed_columns;
    const FloatProduct product{part.depth, part.columns, kUnbounded};
    for (int32_t batch = 0; batch < batches.count; ++batch) {
      if (batch == 0 || batches.right_step != 0) {
        best::pack(panels, right + batch * batches.right_step + first * part.column_step, part);
      }
      const int32_t row = batch * batches.rows;
      multiply(out + row * columns + first, left + row * part.depth, panels, batches.rows, product,
               columns);
    }
  }
}

void dot_batches(float* out, const float* left, const float* right, const FloatBatches& batches) {
  const FloatDots dots{batches.right.depth, batches.right.columns, kUnbounded, false};
  for (int32_t row = 0; row < batches.count * batches.rows; ++row) {
    const float* weights = right + row / batches.rows * batches.right_step;
    dots.one_row(out + row * dots.columns, left + row * dots.depth, weights);
  }
}

namespace plain {

void multiply_one(float* out, const float* in, const float* weights, const FloatProduct& product) {
  for (int32_t first = 0; first < product.columns; first += kFloatPanel) {
    float sums[kFloatPanel];
    for (float& sum : sums) sum = *weights++;
    for (int32_t k = 0; k < product.depth; ++k) {
      for (float& sum : sums) sum += in[k] * *weights++;
    }
    for (int32_t lane = 0; lane < kFloatPanel && first + lane < product.columns; ++lane) {
      out[first + lane] = bounded(sums[lane], product.bounds);
    }
  }
}

void multiply_three(const Rows<float>& rows, const float* weights, const FloatProduct& product) {
  for (int32_t row = 0; row < kTileRows; ++row) {
    multiply_one(rows.out[row], rows.in[row], weights, product);
  }
}

void dot_each(float* out, const float* in, const float* weights, const FloatDots& product) {
  for (int32_t column = 0; column < product.columns; ++column) {
    float sum = product.has_bias ? *weights++ : 0;
    for (int32_t k = 0; k < product.depth; ++k) sum += in[k] * *weights++;
    out[column] = bounded(sum, product.bounds);
  }
}

void pack(float* panels, const float* matrix, const StridedMatrix& shape) {
  for (int32_t first = 0; first < shape.columns; first += kFloatPanel) {
    for (int32_t k = -1; k < shape.depth; ++k) {
      for (int32_t column = first; column < first + kFloatPanel; ++column) {
        const bool inside = k >= 0 && column < shape.columns;
        *panels++ = inside ? matrix[k * shape.depth_step + column * shape.column_step] : 0.0f;
      }
    }
  }
}

}  // namespace plain

#if PTESIM_HELIUM
namespace helium {

// Loads lie between the multiplications, which the processor overlaps with them.
[[gnu::naked]] void multiply_one(float*, const float*, const float*, const FloatProduct&) {
  asm(R"(
    push {r4-r10, lr}
    ldm r3, {r6-r9}               @ depth, columns left, low, high
  1:
    mov r3, r1
    vldrw.u32 q0, [r2], #16
    vldrw.u32 q1, [r2], #16
    lsrs r10, r6, #1
    bcc 2f
    vldrw.u32 q2, [r2], #16       @ an odd depth takes one step alone
    ldr r4, [r3], #4
    vfma.f32 q0, q2, r4
    vldrw.u32 q3, [r2], #16
    vfma.f32 q1, q3, r4
  2:
    wls lr, r10, 4f
  3:
    ldrd r4, r5, [r3], #8
    vldrw.u32 q2, [r2], #16
    vfma.f32 q0, q2, r4
    vldrw.u32 q3, [r2], #16
    vfma.f32 q1, q3, r4
    vldrw.u32 q2, [r2], #16
    vfma.f32 q0, q2, r5
    vldrw.u32 q3, [r2], #16
    vfma.f32 q1, q3, r5
    le lr, 3b
  4:
    bound r8, r9, q2, q0, q1
    .irp vector, q0, q1
      vctp.32 r7
      vpst
      vstrwt.32 \vector, [r0], #16
      subs r7, #4
      ble 5f
    .endr
    b 1b
  5:
    pop {r4-r10, pc}
  )");
}

[[gnu::naked]] void multiply_three(const Rows<float>&, const float*, const FloatProduct&) {
  asm(R"(
    enter
    ldr r12, [r2, #4]             @ columns left
  1:
    ldm r0, {r3-r5}
    vldrw.u32 q0, [r1], #16
    vmov q2, q0
    vldrw.u32 q1, [r1], #16
    vmov q3, q1
    vmov q4, q0
    vmov q5, q1
    ldr r6, [r2]
    lsrs r6, r6, #1
    bcc 2f
    ldr r7, [r3], #4              @ an odd depth takes one step alone
    vldrw.u32 q6, [r1], #16
    vfma.f32 q0, q6, r7
    vldrw.u32 q7, [r1], #16
    vfma.f32 q1, q7, r7
    ldr r9, [r4], #4
    vfma.f32 q2, q6, r9
    vfma.f32 q3, q7, r9
    ldr r11, [r5], #4
    vfma.f32 q4, q6, r11
    vfma.f32 q5, q7, r11
  2:
    wls lr, r6, 4f
  3:
    ldrd r6, r7, [r3], #8
    vldrw.u32 q6, [r1], #16
    vfma.f32 q0, q6, r6
    ldrd r8, r9, [r4], #8
    vfma.f32 q2, q6, r8
    ldrd r10, r11, [r5], #8
    vfma.f32 q4, q6, r10
    vldrw.u32 q7, [r1], #16
    vfma.f32 q1, q7, r6
    vfma.f32 q3, q7, r8
    vldrw.u32 q6, [r1], #16
    vfma.f32 q5, q7, r10
    vfma.f32 q0, q6, r7
    vldrw.u32 q7, [r1], #16
    vfma.f32 q2, q6, r9
    vfma.f32 q4, q6, r11
    vfma.f32 q1, q7, r7
    vfma.f32 q3, q7, r9
    vfma.f32 q5, q7, r11
    le lr, 3b
  4:
    ldm r2, {r6-r9}               @ depth, columns, low, high
    bound r8, r9, q6, q0, q1, q2, q3, q4, q5
    sub r7, r7, r12
    ldrd r3, r4, [r0, #12]
    ldr r5, [r0, #20]
    .irp row, r3, r4, r5
      add \row, \row, r7, lsl #2
    .endr
    vctp.32 r12
    vpsttt
    vstrwt.32 q0, [r3]
    vstrwt.32 q2, [r4]
    vstrwt.32 q4, [r5]
    subs r12, #4
    ble 5f
    vctp.32 r12
    vpsttt
    vstrwt.32 q1, [r3, #16]
    vstrwt.32 q3, [r4, #16]
    vstrwt.32 q5, [r5, #16]
    subs r12, #4
    bgt 1b
  5:
    leave
  )");
}

[[gnu::naked]] void dot_each(float*, const float*, const float*, const FloatDots&) {
  asm(R"(
    push {r4-r8, lr}
    ldm r3, {r5-r8, r12}          @ depth, columns left, low, high, has a bias
  1:
    vmov.i32 q0, #0
    cmp r12, #0
    it ne
    vldmiane r2!, {s0}
    mov r3, r1
    mov r4, r2
    dlstp.32 lr, r5
  2:
    vldrw.u32 q1, [r3], #16
    vldrw.u32 q2, [r4], #16
    vfma.f32 q0, q1, q2
    letp lr, 2b
    sum_lanes
    add r2, r2, r5, lsl #2
    bound r7, r8, q1, q0
    vstmia r0!, {s0}
    subs r6, #1
    bne 1b
    pop {r4-r8, pc}
  )");
}

// Half a panel at a time. A lane that is switched off loads zero.
[[gnu::naked]] void pack(float*, const float*, const StridedMatrix&) {
  asm(R"(
    push {r4-r8, lr}
    ldm r2, {r4-r7}               @ depth, columns left, depth step, column step
    movs r2, #0
    vidup.u32 q1, r2, #1
    vmul.i32 q1, q1, r7
    vmov.i32 q2, #0
  1:
    .irp half, 0, 16
      mov r2, r1
      add r3, r0, #\half
      vstrw.32 q2, [r3], #32
      vctp.32 r5
      cmp r7, #1
      bne 3f
      wls lr, r4, 5f
    2:
      vpst
      vldrwt.u32 q0, [r2]
      add r2, r2, r6, lsl #2
      vstrw.32 q0, [r3], #32
      le lr, 2b
      b 5f
    3:
      wls lr, r4, 5f
    4:
      vpst
      vldrwt.u32 q0, [r2, q1, uxtw #2]
      add r2, r2, r6, lsl #2
      vstrw.32 q0, [r3], #32
      le lr, 4b
    5:
      add r1, r1, r7, lsl #4
      subs r5, #4
      it lt
      movlt r5, #0
    .endr
    sub r0, r3, #16
    bgt 1b
    pop {r4-r8, pc}
  )");
}

}  // namespace helium
#endif

}  // namespace ptesim::aot::tuned
