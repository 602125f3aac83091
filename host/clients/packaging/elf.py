"""Reads from a binary which systems can run it."""

from dataclasses import dataclass
from pathlib import Path

from auditwheel.architecture import Architecture
from auditwheel.elfutils import elf_find_versioned_symbols, elf_read_dt_needed
from auditwheel.libc import Libc
from auditwheel.policy import WheelPolicies
from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

# By the ELF header's machine: its name in Rust's targets and in wheels, its name in Node, and glibc's loader for it.
MACHINES = {
    "EM_X86_64": ("x86_64", "x64", "ld-linux-x86-64.so.2"),
    "EM_AARCH64": ("aarch64", "arm64", "ld-linux-aarch64.so.1"),
}


class UnfitBinary(Exception):
    """No package would be true to this file."""


@dataclass(frozen=True)
class Platform:
    rust_target: str
    node_cpu: str
    wheel_tag: str


def platform_of(binary: Path) -> Platform:
    versions: dict[str, set[str]] = {}
    try:
        with binary.open("rb") as file:
            elf = ELFFile(file)
            machine = elf["e_machine"]
            if machine not in MACHINES or elf.elfclass != 64 or not elf.little_endian:
                raise UnfitBinary("it is for neither x86-64 nor AArch64")
            for library, version in elf_find_versioned_symbols(elf):
                versions.setdefault(library, set()).add(version)
    except ELFError as error:
        raise UnfitBinary(f"it is not an ELF file ({error})") from error
    if "libc.so.6" not in versions:
        raise UnfitBinary("it is not linked with glibc")

    architecture, node_cpu, loader = MACHINES[machine]
    policies = WheelPolicies(libc=Libc.GLIBC, arch=Architecture(architecture))
    policy = policies.versioned_symbols_policy(versions)
    if policy == policies.linux:
        raise UnfitBinary("it needs newer libraries than any manylinux tag promises")
    if foreign := set(elf_read_dt_needed(binary)) - policy.whitelist - {loader}:
        raise UnfitBinary(f"it needs {', '.join(sorted(foreign))}, which {policy.name} does not promise")
    return Platform(f"{architecture}-unknown-linux-gnu", node_cpu, policy.name)


def has_symbols(binary: Path) -> bool:
    with binary.open("rb") as file:
        return ELFFile(file).get_section_by_name(".symtab") is not None
