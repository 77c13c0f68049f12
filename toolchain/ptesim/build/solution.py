"""Reads a rendered csolution and its cproject, as far as the `ninja` builder needs them."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import yaml

from ptesim.errors import PtesimError


@dataclass(frozen=True)
class Solution:
    name: str
    cpu: str
    sources: tuple[str, ...]
    include_folders: tuple[str, ...]
    cpp_flags: tuple[str, ...]
    assembler_flags: tuple[str, ...]
    link_flags: tuple[str, ...]
    libraries: tuple[str, ...]


def solution_file(project: Path) -> Path:
    return min(project.glob("*.csolution.yml"))


def read_solution(project: Path) -> Solution:
    try:
        return _read(project)
    except (yaml.YAMLError, ElementTree.ParseError, LookupError, TypeError, ValueError) as error:
        raise PtesimError(f"cannot read the project in {project}: {error!r}") from error


def _read(project: Path) -> Solution:
    solution = _load(solution_file(project))["solution"]
    project_file = solution["projects"][0]["project"]
    cproject = _load(project / project_file)["project"]
    levels = (solution, solution["target-types"][0], solution["build-types"][0], cproject)

    def listed(key: str) -> list[Any]:
        return [item for level in levels for item in level.get(key, ())]

    def for_compiler(key: str) -> list[dict[str, Any]]:
        chosen = solution["compiler"]
        return [entry for entry in listed(key) if entry.get("for-compiler", chosen) == chosen]

    misc: dict[str, list[str]] = defaultdict(list)
    for entry in for_compiler("misc"):
        for language in entry.keys() - {"for-compiler"}:
            misc[language] += entry[language]

    def preprocessor(suffix: str) -> list[str]:
        folders = [f"-I{folder}" for folder in listed(f"add-path{suffix}")]
        return folders + [f"-D{_define(entry)}" for entry in listed(f"define{suffix}")]

    scripts = [f"-T{entry['script']}" for entry in for_compiler("linker")]
    return Solution(
        name=project_file.removesuffix(".cproject.yml"),
        cpu=_device_cpu(project, solution["packs"]),
        sources=tuple(file["file"] for group in cproject["groups"] for file in group["files"]),
        include_folders=tuple(dict.fromkeys(listed("add-path") + listed("add-path-asm"))),
        cpp_flags=(*misc["C-CPP"], *misc["CPP"], *preprocessor("")),
        assembler_flags=(*misc["ASM"], *preprocessor("-asm")),
        link_flags=(*misc["Link"], *misc["Link-CPP"], *scripts),
        libraries=tuple(misc["Library"]),
    )


def _load(path: Path) -> Any:
    return yaml.safe_load(path.read_bytes())


def _define(entry: str | dict[str, object]) -> str:
    if isinstance(entry, str):
        return entry
    ((name, value),) = entry.items()
    return f"{name}={value}"


def _device_cpu(project: Path, packs: list[dict[str, str]]) -> str:
    (folder,) = (pack["path"] for pack in packs if "path" in pack)
    (description,) = (project / folder).glob("*.pdsc")
    (processor,) = ElementTree.parse(description).iter("processor")
    return processor.attrib["Dcore"].lower()
