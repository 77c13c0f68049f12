"""The two instruction sets, as tables of commands and their bit fields.

A command's low 16 bits are its opcode, and bit 14 says that a second word follows. Field
positions count through both words. Names and positions are those of Vela's interface headers.
"""

from collections.abc import Mapping
from dataclasses import dataclass

TWO_WORDS = 0x4000


@dataclass(frozen=True)
class Field:
    """Bits of a command. One without a name is the register's whole value."""

    name: str
    lsb: int
    width: int
    modes: Mapping[int, str] | None = None
    signed: bool = False
    plus: int = 0  # sizes are stored minus one
    high: tuple[int, int] = (0, 0)  # position and width of further, more significant bits


@dataclass(frozen=True)
class Layout:
    """A command: `OP_...` does something, any other name sets the register of that name."""

    name: str
    fields: tuple[Field, ...]


def _layout(name: str, *fields: Field) -> Layout:
    return Layout(name, fields)


def _mode(name: str, lsb: int, width: int, modes: str, **numbered: int) -> Field:
    known = dict(enumerate(modes.split())) | {code: mode for mode, code in numbered.items()}
    return Field(name, lsb, width, known)


def _number(name: str, width: int = 16, *, plus: int = 0) -> Layout:
    return _layout(name, Field("", 16, width, plus=plus))


def _word(name: str, width: int = 32) -> Layout:
    return _layout(name, Field("", 32, width))


def _address(name: str, *, signed: bool = False) -> Layout:
    return _layout(name, Field("", 32, 32, signed=signed, high=(16, 8)))


def _feature_map(name: str, short: int, long: int) -> dict[int, Layout]:
    long |= TWO_WORDS
    return {
        short: _number(f"{name}_WIDTH0", plus=1),
        short + 1: _number(f"{name}_HEIGHT0", plus=1),
        short + 2: _number(f"{name}_HEIGHT1", plus=1),
        short + 5: _number(f"{name}_REGION", 3),
        **{long + tile: _address(f"{name}_BASE{tile}") for tile in range(4)},
        **{long + 4 + n: _address(f"{name}_STRIDE_{a}", signed=True) for n, a in enumerate("XYC")},
    }


def _precision(name: str, *more: Field) -> Layout:
    return _layout(
        f"{name}_PRECISION",
        _mode("type", 16, 1, "UNSIGNED SIGNED"),
        _mode("bits", 17 if name == "OFM" else 18, 2, "B8 B16 B32 B64"),
        _mode("format", 22, 2, "NHWC NHCWB16"),
        *more,
    )


def _dma_region(name: str, *more: Field) -> Layout:
    where = _mode("memory", 24, 1, "EXTERNAL INTERNAL")
    return _layout(f"DMA0_{name}_REGION", Field("", 16, 3), where, *more)


def _scale(name: str, width: int, *more: Field) -> Layout:
    return _layout(f"{name}_SCALE", Field("", 32, width), Field("shift", 16, 6), *more)


def _resize(axis: str, n: int) -> dict[int, Layout]:
    step = (Field("whole", 16, 4), Field("part", 32, 11))
    block_step = (Field("block_whole", 20, 11), Field("block_part", 48, 11))
    return {
        0x12A + n: _number(f"RESIZE_{axis}_SCALE_N", 11, plus=1),
        0x12C + n: _layout(f"RESIZE_{axis}_OFFSET", Field("", 16, 12, signed=True)),
        0x4096 + n: _layout(f"RESIZE_{axis}_STEP", *step, *block_step),
    }


_ARITHMETIC = "MUL ADD SUB MIN MAX LRELU ABS CLZ SHR SHL"
_DMA_SHAPE = _mode("shape", 25, 2, "D1 D2 D3")
_OFM_SCALING = _mode("scaling", 24, 1, "PER_CHANNEL GLOBAL")

_COMMON = {
    0x000: _number("OP_STOP"),
    0x001: _number("OP_IRQ"),
    0x003: _layout("OP_DEPTHWISE"),
    0x010: _layout("OP_DMA_START"),
    0x011: _number("OP_DMA_WAIT", 2),
    0x012: _number("OP_KERNEL_WAIT", 2),
    0x013: _number("OP_PMU_MASK", 1),
    0x100: _number("IFM_PAD_TOP", 7),
    0x101: _number("IFM_PAD_LEFT", 7),
    0x102: _number("IFM_PAD_RIGHT", 8),
    0x103: _number("IFM_PAD_BOTTOM", 8),
    0x104: _number("IFM_DEPTH", plus=1),
    0x107: _layout("IFM_UPSCALE", _mode("", 16, 2, "NONE NEAREST ZEROS")),
    0x109: _number("IFM_ZERO_POINT"),
    0x111: _number("OFM_WIDTH", plus=1),
    0x112: _number("OFM_HEIGHT", plus=1),
    0x113: _number("OFM_DEPTH", plus=1),
    0x115: _number("OFM_BLK_WIDTH", 7, plus=1),
    0x116: _number("OFM_BLK_HEIGHT", 7, plus=1),
    0x117: _number("OFM_BLK_DEPTH", 10, plus=1),
    0x118: _number("OFM_ZERO_POINT"),
    0x120: _number("KERNEL_WIDTH", plus=1),
    0x121: _number("KERNEL_HEIGHT", plus=1),
    0x122: _layout(
        "KERNEL_STRIDE",
        Field("x", 16, 1, plus=1, high=(22, 1)),
        Field("y", 17, 1, plus=1, high=(25, 1)),
        _mode("order", 18, 1, "DEPTH_FIRST PART_KERNEL_FIRST"),
        Field("dilation_x", 19, 1, plus=1),
        Field("dilation_y", 20, 1, plus=1),
        _mode("split", 21, 1, "D8X8 D4X4"),
    ),
    0x126: _number("ACTIVATION_MIN"),
    0x127: _number("ACTIVATION_MAX"),
    0x128: _number("WEIGHT_REGION", 3),
    0x129: _number("SCALE_REGION", 3),
    0x12F: _number("BLOCKDEP", 3),
    0x132: _number("DMA0_SIZE0"),
    0x133: _number("DMA0_SIZE1"),
    0x189: _number("IFM2_ZERO_POINT"),
    0x4020: _address("WEIGHT_BASE"),
    0x4021: _word("WEIGHT_LENGTH"),
    0x4022: _address("SCALE_BASE"),
    0x4023: _word("SCALE_LENGTH", 20),
    0x4030: _address("DMA0_SRC"),
    0x4031: _address("DMA0_DST"),
    0x4032: _address("DMA0_LEN"),
    0x4090: _address("WEIGHT1_BASE"),
    0x4091: _word("WEIGHT1_LENGTH"),
    **_feature_map("IFM", 0x10A, 0x00),
    **_feature_map("OFM", 0x11A, 0x10),
    **_feature_map("IFM2", 0x18A, 0x80),
}

_U55_ROUNDING = _mode("rounding", 30, 2, "DOUBLE_SYMMETRIC TRUNCATE_TO_ZERO NATURAL")
_U55_TABLES = {f"TABLE_{n}": 16 + n for n in range(8)}

U55 = _COMMON | {
    0x002: _layout("OP_CONV"),
    0x005: _layout("OP_POOL", _mode("", 16, 3, "MAX AVERAGE REDUCE_SUM")),
    0x006: _layout("OP_ELEMENTWISE", _mode("", 16, 6, _ARITHMETIC)),
    0x105: _precision("IFM", _mode("scaling", 24, 2, "OPA_OPB_16 OPA_32 OPB_32"), _U55_ROUNDING),
    0x10D: _number("IFM_IB_END", 6),
    0x114: _precision("OFM", _OFM_SCALING, _U55_ROUNDING),
    0x123: _layout("PARALLEL_MODE", _mode("", 16, 1, "SINGLE_CORE DUAL_CORE_DEPTH")),
    0x124: _layout("ACC_FORMAT", _mode("", 16, 2, "I32 I40 F16")),
    0x125: _layout(
        "ACTIVATION",
        _mode("", 16, 5, "NONE", TANH=3, SIGMOID=4, **_U55_TABLES),
        _mode("clip", 28, 3, "OFM_PRECISION", FORCE_UINT8=2, FORCE_INT8=3, FORCE_INT16=5),
    ),
    0x12D: _number("AB_START", 6),
    0x130: _dma_region("SRC", _DMA_SHAPE),
    0x131: _dma_region("DST", _DMA_SHAPE),
    0x180: _layout(
        "IFM2_BROADCAST",
        _mode("", 16, 3, "NONE H W HW C CH CW CWH"),
        _mode("order", 22, 1, "IFM_FIRST IFM2_FIRST"),
        _mode("source", 23, 1, "MEMORY SCALAR"),
    ),
    0x181: _number("IFM2_SCALAR"),
    0x185: _precision("IFM2"),
    0x18D: _number("IFM2_IB_START", 6),
    0x4024: _scale("OFM", 32),
    0x4025: _scale("OPA", 32),
    0x4026: _word("OPB_SCALE", 16),
    0x4033: _address("DMA0_SKIP0", signed=True),
    0x4034: _address("DMA0_SKIP1", signed=True),
    0x4092: _address("SCALE1_BASE"),
    0x4093: _word("SCALE1_LENGTH", 20),
}

_STORAGE = _mode("storage", 30, 2, "TILE2X2 TILE3X1 CHAINED NONE")
_BROADCAST = _mode("", 16, 4, "NONE H W HW C CH CW CWH SCALAR")
_INDEXED = _mode("index", 27, 1, "DIRECT INDEXED")
_SECOND_ROUND = Field("dbl_rnd", 22, 5)
_IFM_ROUNDING = _mode("rounding", 29, 1, "DOUBLE_SYMMETRIC NATURAL")
_OFM_ROUNDINGS = (
    "DOUBLE_SYMMETRIC NATURAL DOUBLE_ASYMMETRIC SYMMETRIC TRUNCATE_TO_ZERO TRUNCATE_TO_LOWER"
)
_LOGIC = {"CMP_EQ": 16, "CMP_NE": 17, "CMP_GE": 18, "CMP_GT": 19}
_LOGIC |= {"AND": 33, "OR": 34, "XOR": 35, "NOT": 36, "AND_NOT": 42}
_U85_TABLES = {"LUT_S8_S8": 4, "LUT_S8_S16": 5, "LUT_S8_S32": 7, "LUT_S16_S16": 8}
_U85_TABLES |= {"LUT_S16_S32": 9, "LUT_TANH": 10, "LUT_SIGMOID": 11}

U85 = _COMMON | {
    0x002: _layout("OP_CONV", _mode("", 16, 1, "WEIGHTS WEIGHTS_IFM2")),
    0x005: _layout(
        "OP_POOL", _mode("", 16, 3, "MAX AVERAGE REDUCE_SUM SUM NONE MIN ARGMAX_X ARGMAX_Y")
    ),
    0x006: _layout("OP_ELEMENTWISE", _mode("", 16, 6, f"{_ARITHMETIC} LSR DIV", **_LOGIC)),
    0x007: _layout("OP_RESIZE", _mode("", 16, 2, "BILINEAR REPLICATE NEAREST")),
    0x105: _precision("IFM", _STORAGE),
    0x108: _layout("IFM_BROADCAST", _BROADCAST),
    0x114: _precision(
        "OFM",
        _OFM_SCALING,
        _mode("reverse", 25, 2, "NONE H W C"),
        _mode("transpose", 27, 3, "HWC WHC HCW WCH", CHW=6, CWH=7),
        _STORAGE,
    ),
    0x124: _layout(
        "ACC_FORMAT",
        _mode("", 16, 2, "I32 I48"),
        _mode("input", 20, 2, "RESET KEEP IFM2"),
        _mode("output", 22, 1, "ENABLE DISABLE"),
        _mode("microblock", 24, 3, "U1X1 U1X2 U1X4 U2X2 U2X4 U4X4"),
    ),
    0x125: _layout(
        "ACTIVATION",
        _mode("", 16, 5, "NONE LUT_U8_U8", **_U85_TABLES),
        Field("table", 21, 3),
        _mode("clip", 28, 1, "B16 NONE"),
    ),
    0x12E: _layout(
        "WEIGHT_FORMAT",
        _mode("", 16, 1, "STANDARD FAST"),
        _mode("sparsity", 20, 1, "NONE SPARSE_2_4"),
    ),
    0x130: _dma_region("SRC", _DMA_SHAPE, _INDEXED),
    0x131: _dma_region("DST", _INDEXED),
    0x134: _number("DMA0_IDX_REGION", 3),
    0x180: _layout("IFM2_BROADCAST", _BROADCAST),
    0x185: _precision("IFM2", _STORAGE),
    0x4024: _scale("OFM", 31, _SECOND_ROUND, _mode("rounding", 29, 3, _OFM_ROUNDINGS)),
    0x4025: _scale("IFM", 31, _SECOND_ROUND, _IFM_ROUNDING),
    0x4026: _scale("IFM2", 31, _SECOND_ROUND, _IFM_ROUNDING),
    0x4027: _word("OP_SCALAR"),
    0x4033: _address("DMA0_SRC_STRIDE0", signed=True),
    0x4034: _address("DMA0_SRC_STRIDE1", signed=True),
    0x4035: _address("DMA0_DST_STRIDE0", signed=True),
    0x4036: _address("DMA0_DST_STRIDE1", signed=True),
    0x4037: _address("DMA0_IDX"),
    0x4038: _word("DMA0_IDX_MAX", 31),
    0x4039: _address("DMA0_IDX_SKIP1", signed=True),
    0x4092: _address("WEIGHT2_BASE"),
    0x4093: _word("WEIGHT2_LENGTH"),
    0x4094: _address("WEIGHT3_BASE"),
    0x4095: _word("WEIGHT3_LENGTH"),
    0x4100: _layout("OP_BRANCH", _mode("", 16, 1, "ALWAYS RF_TRUE"), Field("target", 32, 32)),
    **_resize("X", 0),
    **_resize("Y", 1),
}
