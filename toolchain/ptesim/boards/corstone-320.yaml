# Secure addresses of the SSE-320 subsystem on the MPS4 board.
name: Corstone-320
regions:
  - {name: BOOT_ROM, address: 0x11000000, size: 128K, kind: rom, boot: true}
  - {name: ITCM, address: 0x10000000, size: 32K, kind: itcm}
  - {name: DTCM, address: 0x30000000, size: 32K, kind: dtcm}
  - {name: SRAM, address: 0x31000000, size: 4M, kind: sram}
  - {name: FPGA_SRAM, address: 0x12000000, size: 2M, kind: sram}
  - {name: DDR, address: 0x70000000, size: 256M, kind: dram}
npu: {address: 0x50004000, interrupt: 16}
