// What a generated plan gives to the EmbeddedModule over it.
#pragma once

#include "aot/types.h"
#include "harness/tensor_view.h"

namespace ptesim::aot {

template <class T>
struct List {
  const T* items;
  size_t size;
};

struct Input {
  TensorView view;
  bool is_number;  // Export fixed its value, which `view` holds.
};

// It holds no pointer, so that all of it lies with the test data and none counts as code.
struct ConstantMethod {
  char name[32];
  bool is_number;
  DType dtype;
  int64_t integer;  // A bool, an integer, or where a tensor is in the test data.
  double real;
  uint8_t rank;
  int32_t shape[kMaxRank];
  uint8_t dim_order[kMaxRank];
};

static_assert(sizeof(ConstantMethod) == 144, "render.py counts on this");

struct PoolSize {
  const char* name;
  size_t bytes;
};

struct Model {
  // Both return null, or why they stopped.
  const char* (*reset)();
  const char* (*run)();
  const unsigned char* test_data;
  List<Input> inputs;
  List<TensorView> outputs;
  List<ConstantMethod> constants;  // Sorted by name.
  List<PoolSize> pools;
  List<uint64_t> step_instructions;  // Empty unless the plan is profiled.
};

extern const Model kModel;

}  // namespace ptesim::aot
