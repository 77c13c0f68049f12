# Rendered by ptesim.
solution:
  created-for: CMSIS-Toolbox@2.14.0
  compiler: GCC
  packs:
    - pack: ptesim::Device
      path: device
  target-types:
    - type: m55
      device: Generic::cortex_m55
  build-types:
    - type: Release
  misc:
    - for-compiler: GCC
      C-CPP:
        - "-O2"
        - "-g"
        - "-ffunction-sections"
        - "-fdata-sections"
        - "-ffp-contract=off"
      C:
        - "-std=gnu11"
      CPP:
        - "-std=c++17"
        - "-fno-exceptions"
        - "-fno-rtti"
        - "-fno-threadsafe-statics"
      Link:
        - "--specs=nano.specs"
        - "--specs=nosys.specs"
        - "-nostartfiles"
        - "-Wl,--gc-sections"
  projects:
    - project: gelu.cproject.yml
