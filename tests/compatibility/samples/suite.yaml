# Version 1, with every key. It stays as it is: a later format gets a sample of its own.
version: 1
targets: [m55, u85-512]
tolerance: {rtol: 1e-3, quantization_sqnr: 15, lowering_sqnr: 25}
timeout: 90
overrides:
  u85: {require_npu: true, memory_mode: Shared_Sram}
models:
  - gelu
  - model: ds_cnn
    name: kws
    precisions: [fp32, int8]
    cases: stand-in
    calibration: stand-in
    labels: stand-in
    budget: {instructions: 2.5M, code: 64K, flash: 1M, ram: 256K}
    profile: true
    overrides:
      fp32: {tolerance: {atol: 0.01}, xfail: too slow in float}
      m55.int8: {tolerance: {steps: 2}, skip: not shipped}
      u85-512: {vela_config: stand-in, system_config: Mine, budget: {instructions: none}}
  - model: resnet8
    targets: m85
    stack: arm
    runtime: executorch
    builder: ninja
    compiler: clang
    simulator: qemu
    board: stand-in
    packs: stand-in
    tensor_extension: true
    planned_pool: 64K
    method_pool: 16K
    temp_pool: 2K
  - {model: multi_io, targets: tosa, tosa_spec: TOSA-1.0+FP}
  - {model: conv_channels_last.u85.int8.pte, targets: u85}
