"""What `.ci/package` makes, and the wheel under each installer."""

import json
import shutil
import struct
import sys
import tarfile
import tomllib
from pathlib import Path

import pytest

from support import MENDED, PACKAGES, PYTEST, ROOT, VENV, attempt_to_run, output

VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
(WHEEL,) = PACKAGES.glob("*.whl")
INSTALLERS = ROOT / ".tools/clients/bin"
FIND = "import mendgate; print(mendgate.find_binary())"
EM_AARCH64, EM_RISCV = 183, 243


def test_the_installed_command_repairs_a_pytest_project(project: Path) -> None:
    assert shutil.which("cargo") is None and shutil.which("rustc") is None
    command = VENV / "bin/mendgate"
    with command.open("rb") as file:
        assert file.read(4) == b"\x7fELF"
    result = json.loads(output(command, "fix", "--yes", "--apply", "--json", "--", *PYTEST, cwd=project))
    assert result["status"] == "verified"
    assert (project / "calc.py").read_text() == MENDED


def test_the_module_is_the_program() -> None:
    assert output(VENV / "bin/python", "-m", "mendgate", "--version").startswith("mendgate ")
    assert attempt_to_run(VENV / "bin/python", "-m", "mendgate", "--no-such-flag").returncode == 2


def test_the_example_host_runs_and_checks_against_the_installed_types(project: Path) -> None:
    host = ROOT / "examples/hosts/host.py"
    said = output(VENV / "bin/python", host, project, *PYTEST)
    assert said.startswith("reproduce target: exit 1\n") and "attempt 1: proven\nverified: /" in said
    output("mypy", "--strict", "--cache-dir=/dev/null", "--python-executable", VENV / "bin/python", host, cwd=project)


def test_auditwheel_agrees_with_the_tag() -> None:
    audit = json.loads(output(ROOT / ".tools/packages/bin/auditwheel", "show", "--json", WHEEL))
    assert WHEEL.name == f"mendgate-{VERSION}-py3-none-{audit['overall_tag']}.whl"


def test_pipx_and_uvx_run_it(tmp_path: Path) -> None:
    home = {"HOME": str(tmp_path), "UV_CACHE_DIR": str(tmp_path / "uv"), "UV_PYTHON": sys.executable}
    said = output(INSTALLERS / "uvx", "--offline", "--from", WHEEL, "mendgate", "-V", cwd=tmp_path, **home)
    assert said.startswith("mendgate ")
    # With pip as its backend, pipx would first fetch a pip of its own.
    pipx = {"PIPX_HOME": str(tmp_path / "pipx"), "PIPX_BIN_DIR": str(tmp_path / "bin"), "UV_OFFLINE": "1"}
    pipx["PATH"] = f"{INSTALLERS}:/usr/bin:/bin"
    output(INSTALLERS / "pipx", "install", "--backend=uv", WHEEL, cwd=tmp_path, **home, **pipx)
    assert output(tmp_path / "bin/mendgate", "-V").startswith("mendgate ")


@pytest.mark.parametrize("is_active", [False, True])
def test_under_uvx_a_gate_has_the_users_python(tmp_path: Path, is_active: bool) -> None:
    home = {"HOME": str(tmp_path), "UV_CACHE_DIR": str(tmp_path / "uv"), "UV_PYTHON": sys.executable}
    (project := tmp_path / "project").mkdir()
    output(sys.executable, "-m", "venv", "--without-pip", project / ".venv", cwd=project)
    active = {"VIRTUAL_ENV": str(project / ".venv")} if is_active else {}
    uvx = (INSTALLERS / "uvx", "--offline", "--from", WHEEL)
    gate = ["mendgate", "gate", "--", "python3", "-c", "import sys; print(sys.prefix)"]
    said = output(*uvx, *gate, cwd=project, PATH=f"{project}/.venv/bin:/usr/bin:/bin", **home, **active)
    assert said == f"{project}/.venv\n"


def decoy(folder: Path) -> Path:
    folder.mkdir(parents=True)
    (folder / "mendgate").write_text("#!/bin/sh\n")
    (folder / "mendgate").chmod(0o755)
    return folder


def pip_install(*flags: str | Path, **variables: str) -> None:
    output(sys.executable, "-m", "pip", *flags, "--no-index", "--no-compile", WHEEL, cwd=PACKAGES, **variables)


def test_the_client_finds_its_own_program_in_a_virtualenv_that_is_not_active(tmp_path: Path) -> None:
    assert output(VENV / "bin/python", "-c", FIND, PATH=str(decoy(tmp_path / "bin"))) == f"{VENV}/bin/mendgate\n"


def test_the_client_finds_it_in_a_user_site(tmp_path: Path) -> None:
    # A virtualenv has no user site, so this takes the Python that it was made from.
    python, base = Path(sys.executable).resolve(), str(tmp_path)
    pip_install("--python", python, "install", "--user", "--break-system-packages", PYTHONUSERBASE=base)
    assert output(python, "-c", FIND, PYTHONUSERBASE=base) == f"{tmp_path}/bin/mendgate\n"


def test_the_client_finds_it_in_a_target_folder_whose_record_names_another(tmp_path: Path) -> None:
    target = tmp_path / "lib/target"
    decoy(tmp_path / "bin")
    pip_install("install", "--target", target)
    assert output(sys.executable, "-c", FIND, PYTHONPATH=str(target)) == f"{target}/bin/mendgate\n"

    (target / "bin/mendgate").unlink()
    missing = attempt_to_run(sys.executable, "-m", "mendgate", PYTHONPATH=str(target))
    assert missing.returncode == 5 and "install the wheel again" in missing.stderr


def foreign_binary(folder: Path, machine: int, glibc: str, also_needs: str | None = None) -> Path:
    """An ELF file that cannot run here, and needs one symbol of that release of glibc."""
    (folder / "library.c").write_text("void needed(void) {}")
    (folder / "versions").write_text(f"GLIBC_{glibc} {{ global: needed; }};")
    (folder / "main.c").write_text("void needed(void); void _start(void) { needed(); }")
    libraries = ["libc.so.6", also_needs] if also_needs else ["libc.so.6"]
    for name in libraries:
        flags = f"-Wl,--version-script=versions,-soname={name}"
        output("cc", "-nostdlib", "-shared", flags, "-o", name, "library.c", cwd=folder)
    output("cc", "-nostdlib", "-s", "-Wl,--no-as-needed", "-o", "program", "main.c", *libraries, cwd=folder)
    with (folder / "program").open("r+b") as file:
        file.seek(18)
        file.write(struct.pack("<H", machine))
    return folder / "program"


def test_names_and_tags_come_from_the_elf_file(tmp_path: Path) -> None:
    binary, out = foreign_binary(tmp_path, EM_AARCH64, "2.17"), tmp_path / "out"
    made = [Path(line) for line in output(ROOT / ".ci/package", binary, out).splitlines()]
    assert sorted(made) == sorted(out.iterdir())
    assert [path.name for path in made] == [
        f"mendgate-{VERSION}-py3-none-manylinux_2_17_aarch64.whl",
        f"mendgate-{VERSION}.tgz",
        f"mendgate-linux-arm64-{VERSION}.tgz",
        f"mendgate-{VERSION}-aarch64-unknown-linux-gnu.tar.gz",
    ]
    for index, name in enumerate(("main", "platform", "archive"), 1):
        output("tar", "-xzf", made[index], f"--one-top-level={name}", cwd=tmp_path)
    main, platform = (json.loads((tmp_path / f"{n}/package/package.json").read_text()) for n in ("main", "platform"))
    assert main["optionalDependencies"] == {"mendgate-linux-x64": VERSION, "mendgate-linux-arm64": VERSION}
    assert (platform["os"], platform["cpu"], platform["libc"]) == (["linux"], ["arm64"], ["glibc"])
    assert "scripts" not in main and "scripts" not in platform
    assert (tmp_path / "archive/mendgate").read_bytes() == binary.read_bytes()
    with tarfile.open(made[3]) as archive:
        modes = {entry.name: entry.mode for entry in archive}
    assert modes == {"mendgate": 0o755, "LICENSE-APACHE": 0o644, "LICENSE-MIT": 0o644}


@pytest.mark.parametrize(
    ("machine", "glibc", "library", "why"),
    [
        (EM_RISCV, "2.17", None, "neither x86-64 nor AArch64"),
        (EM_AARCH64, "2.999", None, "newer libraries than any manylinux tag"),
        (EM_AARCH64, "2.17", "libssl.so.3", "it needs libssl.so.3"),
    ],
)
def test_a_binary_that_no_tag_fits_is_refused(
    tmp_path: Path, machine: int, glibc: str, library: str | None, why: str
) -> None:
    done = attempt_to_run(ROOT / ".ci/package", foreign_binary(tmp_path, machine, glibc, library), tmp_path / "out")
    assert done.returncode == 1 and why in done.stderr
    assert not (tmp_path / "out").exists()
