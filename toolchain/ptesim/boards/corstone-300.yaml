# Secure addresses of the SSE-300 subsystem on the MPS3 board.
name: Corstone-300
regions:
  - {name: ITCM, address: 0x10000000, size: 512K, kind: itcm, boot: true}
  - {name: DTCM, address: 0x30000000, size: 512K, kind: dtcm}
  - {name: SRAM, address: 0x31000000, size: 2M, kind: sram}
  - {name: FPGA_SRAM, address: 0x11000000, size: 1M, kind: sram}
  - {name: DDR, address: 0x70000000, size: 256M, kind: dram}
npu: {address: 0x58102000, interrupt: 56}
