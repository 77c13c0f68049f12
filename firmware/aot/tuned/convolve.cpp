#include "aot/tuned/convolve.h"

namespace ptesim::aot::tuned {

const void* WindowRow::gather_in_parts(char* patch, int32_t x) const {
  const Reach across = columns_.reach(x);
  if (down_.count * across.count * tap_bytes_ != patch_bytes_) {
    best::fill(patch, padding_, patch_bytes_);
  }
  if (down_.count == 0 || across.count == 0) return patch;

  char* to = patch + down_.first * row_bytes_ + across.first * tap_bytes_;
  const char* from = line_ + across.place * pixel_bytes_;
  if (taps_touch_) {
    best::copy_runs(to, from, {down_.count, across.count * tap_bytes_, row_bytes_, line_step_});
    return patch;
  }
  const Runs taps{across.count, tap_bytes_, tap_bytes_, columns_.dilation * pixel_bytes_};
  for (int32_t y = 0; y < down_.count; ++y) {
    best::copy_runs(to + y * row_bytes_, from + y * line_step_, taps);
  }
  return patch;
}

}  // namespace ptesim::aot::tuned
