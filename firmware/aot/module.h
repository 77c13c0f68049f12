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

struct ConstantMethod {
  const char* name;
  TensorView value;
};

struct PoolSize {
  const char* name;
  size_t bytes;
};

struct Model {
  // Both return null, or why they stopped.
  const char* (*reset)();
  const char* (*run)();
  List<Input> inputs;
  List<TensorView> outputs;
  List<ConstantMethod> constants;  // Sorted by name.
  List<PoolSize> pools;
  List<uint64_t> step_instructions;  // Empty unless the plan is profiled.
};

extern const Model kModel;

}  // namespace ptesim::aot
