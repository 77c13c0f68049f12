#include "aot/module.h"

#include <cstring>

#include "harness/embedded_module.h"
#include "harness/layout.h"
#include "harness/record.h"

namespace ptesim {
namespace {

using aot::kModel;

bool succeeded(const char* failure) {
  if (failure != nullptr) Record("error").text(failure);
  return failure == nullptr;
}

bool exists(const char* kind, size_t index, size_t count) {
  if (index >= count) Record("error").text("forward has no ").text(kind).text(" ").text(index);
  return index < count;
}

TensorView view_of(const aot::ConstantMethod& method) {
  const void* data = &method.integer;
  if (!method.is_number) {
    data = kModel.test_data + method.integer;
  } else if (is_float(method.dtype)) {
    data = &method.real;
  }
  return {data, method.dtype, method.rank, method.shape, method.dim_order};
}

}  // namespace

bool EmbeddedModule::load() { return succeeded(kModel.reset()); }

bool EmbeddedModule::execute(const char* name, TensorView& value) {
  for (size_t low = 0, high = kModel.constants.size; low < high;) {
    const size_t middle = (low + high) / 2;
    const int order = std::strcmp(name, kModel.constants.items[middle].name);
    if (order == 0) {
      value = view_of(kModel.constants.items[middle]);
      return true;
    }
    if (order < 0) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  Record("error").text("the model has no constant method ").text(name);
  return false;
}

bool EmbeddedModule::set_input(size_t index, const TensorView& value) {
  if (!exists("input", index, kModel.inputs.size)) return false;
  const auto& [input, is_number] = kModel.inputs.items[index];
  if (!is_number) return copy_to_input(index, value, input);
  if (value.dtype == input.dtype && value.rank == 0 &&
      std::memcmp(value.data, input.data, input.nbytes()) == 0) {
    return true;
  }
  Record("error").text("input ").text(index).text(" is not the number that export fixed it to");
  return false;
}

bool EmbeddedModule::forward() { return succeeded(kModel.run()); }

bool EmbeddedModule::output(size_t index, TensorView& value) {
  if (!exists("output", index, kModel.outputs.size)) return false;
  value = kModel.outputs.items[index];
  return true;
}

void EmbeddedModule::report() {
  for (size_t index = 0; index < kModel.pools.size; ++index) {
    const auto& [name, bytes] = kModel.pools.items[index];
    Record("pool").word("name", name).number("peak", bytes);
  }
  for (size_t index = 0; index < kModel.step_instructions.size; ++index) {
    const uint64_t instructions = kModel.step_instructions.items[index];
    Record("step").number("index", index).number("instructions", instructions);
  }
}

}  // namespace ptesim
