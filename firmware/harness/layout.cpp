#include "harness/layout.h"

#include <cstring>

#include "harness/record.h"

namespace ptesim {
namespace {

// Whether the dimensions longer than 1 lie in memory in the order of `position`.
template <typename Position>
bool is_ordered(const TensorView& tensor, Position position) {
  size_t reached = 0;
  for (size_t place = 0; place < tensor.rank; ++place) {
    const size_t dim = tensor.dim_order[place];
    if (tensor.shape[dim] == 1) continue;
    if (position(dim) < reached) return false;
    reached = position(dim);
  }
  return true;
}

}  // namespace

ElementCursor::ElementCursor(const TensorView& tensor)
    : element_(static_cast<const unsigned char*>(tensor.data)),
      shape_(tensor.shape),
      rank_(tensor.rank) {
  size_t stride = element_size(tensor.dtype);
  for (size_t place = rank_; place-- > 0;) {
    const size_t dim = tensor.dim_order[place];
    strides_[dim] = stride;
    stride *= static_cast<size_t>(shape_[dim]);
  }
}

bool same_shape(const TensorView& a, const TensorView& b) {
  if (a.rank != b.rank) return false;
  for (size_t dim = 0; dim < a.rank; ++dim) {
    if (a.shape[dim] != b.shape[dim]) return false;
  }
  return true;
}

bool is_contiguous(const TensorView& tensor) {
  return is_ordered(tensor, [](size_t dim) { return dim; });
}

bool is_channels_last(const TensorView& tensor) {
  return tensor.rank >= 4 &&
         is_ordered(tensor, [](size_t dim) { return dim == 1 ? kMaxRank : dim; });
}

bool copy_to_input(size_t index, const TensorView& value, const TensorView& input) {
  if (value.dtype != input.dtype || !same_shape(value, input)) {
    Record("error")
        .text("the test's input ")
        .text(index)
        .text(" has another ")
        .text(value.dtype != input.dtype ? "dtype than forward takes" : "shape than forward takes");
    return false;
  }
  const size_t size = element_size(input.dtype);
  ElementCursor from(value);
  ElementCursor to(input);
  for (size_t left = input.numel(); left > 0; --left, from.advance(), to.advance()) {
    std::memcpy(const_cast<unsigned char*>(to.get()), from.get(), size);
  }
  return true;
}

}  // namespace ptesim
