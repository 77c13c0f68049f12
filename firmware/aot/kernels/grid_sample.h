// An image's value at a point that is given from -1 to 1 along each axis.
#pragma once

#include "aot/kernels/scalar.h"

namespace ptesim::aot {

// Both are numbered as in PyTorch.
enum class Interpolation { kBilinear, kNearest, kBicubic };
enum class Padding { kZeros, kBorder, kReflection };

template <class Real>
struct SampleAxis {
  int32_t size, step;
  Padding padding;
  bool align_corners;

  Real to_pixels(Real unit) const {
    return align_corners ? (unit + 1) * (Real(size - 1) / 2)
                         : (unit + 1) * (Real(size) / 2) - Real(0.5);
  }

  Real padded(Real pixel) const {
    if (padding == Padding::kZeros) return pixel;
    if (padding == Padding::kReflection) {
      const Real edge = align_corners ? 0 : Real(-0.5);
      const Real period = 2 * Real(align_corners ? size - 1 : size);
      const Real phase = period > 0 ? fmod(fabs(pixel - edge), period) : 0;
      pixel = minimum(phase, period - phase) + edge;
    }
    return pixel > 0 ? minimum(pixel, Real(size - 1)) : 0;
  }

  bool holds(Real pixel) const { return pixel >= 0 && pixel < Real(size); }
};

// The pixels that one coordinate draws on, and their weights.
template <class Real>
struct Taps {
  Taps(const SampleAxis<Real>& axis, Interpolation interpolation, Real unit) {
    if (interpolation == Interpolation::kBicubic) {
      const Real pixel = axis.to_pixels(unit), left = floor(pixel);
      for (int tap = -1; tap <= 2; ++tap) {
        append(axis.padded(left + Real(tap)), cubic(fabs(pixel - left - Real(tap))));
      }
      return;
    }
    const Real pixel = axis.padded(axis.to_pixels(unit)), left = floor(pixel);
    if (interpolation == Interpolation::kNearest) {
      append(nearbyint(pixel), 1);
    } else {
      append(left, 1 - (pixel - left));
      append(left + 1, pixel - left);
    }
  }

  // Keys' kernel with a = -0.75.
  static Real cubic(Real distance) {
    constexpr Real kA = -0.75;
    if (distance <= 1) return ((kA + 2) * distance - (kA + 3)) * distance * distance + 1;
    return (((distance - 5) * distance + 8) * distance - 4) * kA;
  }

  void append(Real pixel, Real weight) {
    pixels[count] = pixel;
    weights[count++] = weight;
  }

  int count = 0;
  Real pixels[4], weights[4];
};

template <class T>
Wide<T> grid_sample(const T* image, Interpolation interpolation, const SampleAxis<Wide<T>>& rows,
                    const SampleAxis<Wide<T>>& columns, Wide<T> y, Wide<T> x) {
  const Taps<Wide<T>> down(rows, interpolation, y), across(columns, interpolation, x);
  Wide<T> sum = 0;
  for (int i = 0; i < down.count; ++i) {
    for (int j = 0; j < across.count; ++j) {
      Wide<T> value = 0;
      if (rows.holds(down.pixels[i]) && columns.holds(across.pixels[j])) {
        value = image[to<int32_t>(down.pixels[i]) * rows.step +
                      to<int32_t>(across.pixels[j]) * columns.step];
      }
      sum += value * (down.weights[i] * across.weights[j]);
    }
  }
  return sum;
}

}  // namespace ptesim::aot
