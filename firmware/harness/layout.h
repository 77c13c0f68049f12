// Memory formats. Constant methods return channel-first tensors, whatever the model uses.
#pragma once

#include <cstddef>

#include "harness/tensor_view.h"

namespace ptesim {

// Walks a tensor's elements in PyTorch's index order, wherever they are in memory.
class ElementCursor {
 public:
  explicit ElementCursor(const TensorView& tensor);

  const unsigned char* get() const { return element_; }

  void advance() {
    for (size_t dim = rank_; dim-- > 0;) {
      element_ += strides_[dim];
      if (++index_[dim] < shape_[dim]) return;
      element_ -= strides_[dim] * static_cast<size_t>(shape_[dim]);
      index_[dim] = 0;
    }
  }

 private:
  const unsigned char* element_;
  const int32_t* shape_;
  size_t rank_;
  size_t strides_[kMaxRank];
  int32_t index_[kMaxRank] = {};
};

bool same_shape(const TensorView& a, const TensorView& b);

// Dimensions of size 1 can stand anywhere, so a tensor may be both.
bool is_contiguous(const TensorView& tensor);
bool is_channels_last(const TensorView& tensor);

// Copies `value` into forward's input `index`, whose memory `input` describes. Prints an error
// and returns false where their shapes or dtypes differ.
[[nodiscard]] bool copy_to_input(size_t index, const TensorView& value, const TensorView& input);

}  // namespace ptesim
