# Rendered by ptesim.
solution:
  created-for: CMSIS-Toolbox@2.14.0
  compiler: AC6
  packs:
    - pack: PyTorch::ExecuTorch@1.5.1
    - pack: ARM::CMSIS@6.3.0
    - pack: ARM::ethos-u-core-driver@1.26.5
    - pack: ARM::SSE_320_BSP@1.0.0
  target-types:
    - type: u85
      device: ARM::SSE-320-FVP
  build-types:
    - type: Release
  misc:
    - for-compiler: AC6
      C-CPP:
        - "-ffp-mode=full"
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
        - "--entry=Reset_Handler"
        - "--datacompressor=off"
  projects:
    - project: ds_cnn.cproject.yml
