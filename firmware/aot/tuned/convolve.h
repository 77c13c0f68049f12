// Convolution of channels-last images: three windows at a time are laid out as rows, and those are
// multiplied. A window that already is one run of memory is used where it lies.
#pragma once

#include "aot/tuned/matmul.h"
#include "aot/tuned/window.h"

namespace ptesim::aot::tuned {

// Steps are in elements. A transposed convolution is several that write between each other.
struct Convolution {
  Window window;
  int32_t groups;
  int32_t group_weights;
  int32_t padding;  // the byte that pixels outside the image are made of
  int32_t out_image_step;
  int32_t out_row_step;
  int32_t out_pixel_step;
};

// `count` runs of `bytes` each, both at least 1. The steps are in bytes.
struct Runs {
  int32_t count;
  int32_t bytes;
  int32_t out_step;
  int32_t in_step;
};

namespace plain {

inline void copy_runs(void* out, const void* in, Runs runs) {
  for (int32_t run = 0; run < runs.count; ++run) {
    __builtin_memcpy(static_cast<char*>(out) + run * runs.out_step,
                     static_cast<const char*>(in) + run * runs.in_step, runs.bytes);
  }
}

inline void fill(void* out, int32_t byte, int32_t count) { __builtin_memset(out, byte, count); }

}  // namespace plain

#if PTESIM_HELIUM
namespace helium {

inline void copy_runs(void* out, const void* in, Runs runs) {
  // The inner loop moves its pointers by whole vectors.
  const int32_t moved = (runs.bytes + 15) & ~15;
  asm volatile(R"(
    1:
      dlstp.8 lr, %[bytes]
    2:
      vldrb.8 q0, [%[in]], #16
      vstrb.8 q0, [%[out]], #16
      letp lr, 2b
      add %[in], %[in], %[in_skip]
      add %[out], %[out], %[out_skip]
      subs %[count], %[count], #1
      bne 1b
    )"
               : [out] "+&r"(out), [in] "+&r"(in), [count] "+&r"(runs.count)
               : [bytes] "r"(runs.bytes), [in_skip] "r"(runs.in_step - moved),
                 [out_skip] "r"(runs.out_step - moved)
               : "lr", "q0", "cc", "memory");
}

inline void fill(void* out, int32_t byte, int32_t count) {
  asm volatile(R"(
      vdup.8 q0, %[byte]
      dlstp.8 lr, %[count]
    1:
      vstrb.8 q0, [%[out]], #16
      letp lr, 1b
    )"
               : [out] "+&r"(out)
               : [byte] "r"(byte), [count] "r"(count)
               : "lr", "q0", "memory");
}

}  // namespace helium
#endif

// One row of windows, over the channels of one group. Sizes are in bytes.
class WindowRow {
 public:
  WindowRow(const void* image, int32_t y, const Convolution& convolution, int32_t element_bytes)
      : columns_(convolution.window.columns),
        padding_(convolution.padding),
        pixel_bytes_(convolution.window.channels * element_bytes),
        tap_bytes_(pixel_bytes_ / convolution.groups),
        row_bytes_(columns_.taps * tap_bytes_) {
    const Axis& rows = convolution.window.rows;
    const int32_t line_bytes = columns_.size * pixel_bytes_;
    down_ = rows.reach(y);
    line_ = static_cast<const char*>(image) + down_.place * line_bytes;
    line_step_ = rows.dilation * line_bytes;
    patch_bytes_ = rows.taps * row_bytes_;
    taps_touch_ = columns_.taps == 1 || columns_.dilation * pixel_bytes_ == tap_bytes_;
    const bool usual = taps_touch_ && down_.count == rows.taps;
    usual_places_ = usual ? columns_.size - (columns_.taps - 1) * columns_.dilation : 0;
  }

  // The window's elements in a row: in `patch`, or in the image.
  const void* gather(void* patch, int32_t x) const {
    const int32_t place = columns_.start + x * columns_.stride;
    if (place < 0 || place >= usual_places_) return gather_in_parts(static_cast<char*>(patch), x);
    const char* first = line_ + place * pixel_bytes_;
    if (down_.count == 1) return first;
    best::copy_runs(patch, first, {down_.count, row_bytes_, row_bytes_, line_step_});
    return patch;
  }

 private:
  const void* gather_in_parts(char* patch, int32_t x) const;

  const Axis& columns_;
  int32_t padding_, pixel_bytes_, tap_bytes_, row_bytes_, patch_bytes_, line_step_;
  int32_t usual_places_;  // a window that starts below this is whole, and one run for each row
  bool taps_touch_;
  Reach down_;
  const char* line_;
};

// `patches` has room for three rows of the product's depth, each rounded up to 4 elements.
template <typename T, typename Product>
void convolve(T* out, const T* in, const T* weights, T* patches, const Convolution& convolution,
              const Product& product) {
  const Window& window = convolution.window;
  const int32_t image_size = window.rows.size * window.columns.size * window.channels;
  const int32_t patch_step = (product.depth + 3) & ~3;
  for (int32_t group = 0; group < convolution.groups; ++group) {
    Rows<T> rows;
    int32_t filled = 0;
    for (int32_t image = 0; image < window.images; ++image) {
      const T* source = in + image * image_size + window.channels / convolution.groups * group;
      for (int32_t y = 0; y < window.rows.outputs; ++y) {
        const WindowRow row(source, y, convolution, sizeof(T));
        T* line = out + image * convolution.out_image_step + y * convolution.out_row_step +
                  group * product.columns;
        for (int32_t x = 0; x < window.columns.outputs; ++x) {
          rows.in[filled] = static_cast<const T*>(row.gather(patches + filled * patch_step, x));
          rows.out[filled] = line + x * convolution.out_pixel_step;
          if (++filled == kTileRows) {
            product.three_rows(rows, weights);
            filled = 0;
          }
        }
      }
    }
    multiply_tile(rows, filled, weights, product);
    weights += convolution.group_weights;
  }
}

}  // namespace ptesim::aot::tuned
