"""GCC: Arm's bare-metal one, and the native one for `host`."""

from ptesim.build.compiler import COMMON_FLAGS, CPP_FLAGS, WARNING_FLAGS, Compiler, Installed

_FIRST_WITH_M85 = (12, 3)


def _machine_flags(installed: Installed, cpu: str) -> list[str]:
    version = tuple(int(part) for part in installed.version.split(".") if part.isdigit())
    if cpu == "cortex-m85" and version < _FIRST_WITH_M85:
        cpu = "cortex-m55"  # The M85 runs all of its instructions.
    return [f"-mcpu={cpu}", "-mthumb", "-mfloat-abi=hard"]


_FLAGS = {"C-CPP": (*COMMON_FLAGS, *WARNING_FLAGS), "CPP": CPP_FLAGS}

GCC = Compiler(
    cmsis_name="GCC",
    commands=("arm-none-eabi-g++",),
    remedy="apt install gcc-arm-none-eabi libstdc++-arm-none-eabi-newlib",
    flags={
        **_FLAGS,
        "Link": ("--specs=nano.specs", "--specs=nosys.specs", "-nostartfiles", "-Wl,--gc-sections"),
    },
    machine_flags=_machine_flags,
)

NATIVE_GCC = Compiler(
    cmsis_name="GCC",
    commands=("g++",),
    remedy="apt install g++",
    flags={**_FLAGS, "Link": ("-Wl,--gc-sections", "-Wl,-z,noexecstack")},
    machine_flags=lambda installed, cpu: [],
)
