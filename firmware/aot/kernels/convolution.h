// Convolution in three dimensions, with any strides, groups and element type. Fewer dimensions
// have size 1.
#pragma once

#include "aot/kernels/scalar.h"

namespace ptesim::aot {

struct ConvolutionAxis {
  int32_t in_size, out_size, taps, stride, padding, dilation;
  int32_t in_step, out_step, weight_step;
};

// Steps count elements. The channel counts are those of one group.
struct Convolution {
  bool transposed;
  int32_t batches, groups, in_channels, out_channels;
  int32_t in_batch_step, in_channel_step, out_batch_step, out_channel_step;
  int32_t weight_group_step, weight_out_step, weight_in_step, bias_step;
  ConvolutionAxis axes[3];
};

// The sum over the taps of this axis and of those after it, for the output at `place`.
template <int kAxis, class T>
inline Wide<T> convolve_taps(const Convolution& shape, const int32_t* place, const T* in,
                             const T* weight) {
  Wide<T> sum = 0;
  if constexpr (kAxis == 3) {
    for (int32_t left = shape.in_channels; left != 0; --left) {
      sum = add(sum, mul(widen(*in), widen(*weight)));
      in += shape.in_channel_step;
      weight += shape.weight_in_step;
    }
  } else {
    const ConvolutionAxis& axis = shape.axes[kAxis];
    for (int32_t tap = 0; tap < axis.taps; ++tap) {
      const int32_t reach = tap * axis.dilation - axis.padding;
      int32_t source = place[kAxis] * axis.stride + reach;
      if (shape.transposed) {
        if ((place[kAxis] - reach) % axis.stride != 0) continue;
        source = (place[kAxis] - reach) / axis.stride;
      }
      if (source < 0 || source >= axis.in_size) continue;
      sum = add(sum, convolve_taps<kAxis + 1>(shape, place, in + source * axis.in_step,
                                              weight + tap * axis.weight_step));
    }
  }
  return sum;
}

template <class T>
inline void convolve_channel(const Convolution& shape, T* out, const T* in, const T* weight,
                             Wide<T> bias) {
  const auto& [depth, height, width] = shape.axes;
  for (int32_t z = 0; z < depth.out_size; ++z) {
    for (int32_t y = 0; y < height.out_size; ++y) {
      for (int32_t x = 0; x < width.out_size; ++x) {
        const int32_t place[] = {z, y, x};
        out[z * depth.out_step + y * height.out_step + x * width.out_step] =
            to<T>(add(convolve_taps<0>(shape, place, in, weight), bias));
      }
    }
  }
}

// `bias` may be null.
template <class T>
[[gnu::noinline]] void convolve(const Convolution& shape, T* out, const T* in, const T* weight,
                                const T* bias) {
  for (int32_t batch = 0; batch < shape.batches; ++batch) {
    for (int32_t channel = 0; channel < shape.groups * shape.out_channels; ++channel) {
      const int32_t group = channel / shape.out_channels, member = channel % shape.out_channels;
      convolve_channel(
          shape, out + batch * shape.out_batch_step + channel * shape.out_channel_step,
          in + batch * shape.in_batch_step + group * shape.in_channels * shape.in_channel_step,
          weight + group * shape.weight_group_step + member * shape.weight_out_step,
          bias ? widen(bias[channel * shape.bias_step]) : Wide<T>(0));
    }
  }
}

}  // namespace ptesim::aot
