// A window that slides over dense channels-last images.
#pragma once

#include <cstdint>

namespace ptesim::aot::tuned {

// The taps of one window along one axis that fall on the image.
struct Reach {
  int32_t first;
  int32_t count;
  int32_t place;  // of the first, in the image
};

struct Axis {
  int32_t size;
  int32_t outputs;
  int32_t taps;
  int32_t stride;
  int32_t dilation;
  int32_t start;  // the place of the first window's first tap: minus the padding

  Reach reach(int32_t output) const {
    Reach reach{0, taps, start + output * stride};
    if (reach.place < 0) {
      reach.first = (dilation - 1 - reach.place) / dilation;
      reach.count -= reach.first;
      reach.place += reach.first * dilation;
    }
    if (reach.place + (reach.count - 1) * dilation >= size) {
      reach.count = (size - reach.place + dilation - 1) / dilation;
    }
    return reach.count > 0 ? reach : Reach{0, 0, 0};
  }
};

struct Window {
  Axis rows;
  Axis columns;
  int32_t images;
  int32_t channels;
};

// What a routine that treats each channel alone needs to make one pixel. Steps are in bytes.
struct Taps {
  int32_t rows;  // at least 1: a window that misses the image has no columns
  int32_t first;
  int32_t step;
  int32_t columns;
  int32_t row_skip;  // from past a row's last tap to the next row's first
  int32_t missed;    // the taps of each row that fall outside
  int32_t channels;
  int32_t total;
};

// Calls `pixel(out, in, taps, y, x)`, where `in` is the first tap that falls on the image.
template <typename T, typename Pixel>
void for_each_window(T* out, const T* in, const Window& window, Pixel pixel) {
  const Axis rows = window.rows;
  const Axis columns = window.columns;
  const int32_t channels = window.channels;
  const int32_t pixel_bytes = channels * static_cast<int32_t>(sizeof(T));
  const int32_t row_step = rows.dilation * columns.size * pixel_bytes;
  Taps taps{0, 0, columns.dilation * pixel_bytes, 0, 0, 0, channels, rows.taps * columns.taps};
  // Whole windows, which end here, all have the same taps.
  const int32_t room = columns.size - 1 - (columns.taps - 1) * columns.dilation - columns.start;
  const int32_t fitting = room / columns.stride + 1;
  const int32_t whole_end = fitting < columns.outputs ? fitting : columns.outputs;
  for (int32_t image = 0; image < window.images; ++image) {
    for (int32_t y = 0; y < rows.outputs; ++y) {
      const Reach down = rows.reach(y);
      const T* row = in + (image * rows.size + down.place) * columns.size * channels;
      taps.rows = down.count ? down.count : 1;
      for (int32_t x = 0; x < columns.outputs;) {
        const Reach across = columns.reach(x);
        taps.first = down.first * columns.taps + across.first;
        taps.columns = down.count ? across.count : 0;
        taps.row_skip = row_step - across.count * taps.step;
        taps.missed = columns.taps - across.count;
        const int32_t end = taps.missed ? x + 1 : whole_end;
        const T* first = row + across.place * channels;
        do {
          pixel(out, first, taps, y, x);
          out += channels;
          first += columns.stride * channels;
        } while (++x < end);
      }
    }
  }
}

// Calls `tap(element, index)` for one channel. The index counts all taps of the window.
template <typename T, typename Tap>
void for_each_tap(const T* in, const Taps& taps, Tap tap) {
  int32_t offset = 0;
  int32_t index = taps.first;
  for (int32_t y = 0; y < taps.rows; ++y, offset += taps.row_skip, index += taps.missed) {
    for (int32_t x = 0; x < taps.columns; ++x, offset += taps.step, ++index) {
      tap(in[offset / static_cast<int32_t>(sizeof(T))], index);
    }
  }
}

}  // namespace ptesim::aot::tuned
