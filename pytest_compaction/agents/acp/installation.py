"""Finds an installed program, and what of this machine a sandbox must show for it to run."""

import os
import re
import shutil
from importlib.metadata import distributions
from pathlib import Path

from pytest_compaction.agents.acp.profile import Profile
from pytest_compaction.record.spec import AgentSpec
from pytest_compaction.sandboxes.base import Program

_SYSTEM = ("/usr", "/bin")
"""A runtime from here is the sandbox's own."""


def find(spec: AgentSpec, profile: Profile) -> Program:
    named = spec.options.get("binary")
    if not (found := shutil.which(os.path.expanduser(named or profile.program))):
        if named:
            raise spec.error(f"{named} is not an executable file")
        advice = f"Run `{profile.install}`" if profile.install else "Install it"
        raise spec.error(f"{profile.program} is not on the PATH. {advice}, or name it with binary=PATH.")
    path = Path(found).resolve()
    runtime, by_name = _runtime_of(spec, path)
    packages = next((folder for folder in reversed(path.parents) if folder.name == "node_modules"), None)
    mounts = {each: each for each in [_venv_of(path) or packages or path, *_asked_for(spec)]}
    if runtime:
        mounts |= _runtime_mounts(runtime)
    return Program(
        profile.program,
        path,
        helpers=tuple(profile.helpers),
        mounts=tuple(mounts.items()),
        runtime=runtime,
        launcher=(str(runtime),) if by_name else (),
    )


def package_version(program: Program, profile: Profile) -> str | None:
    venv = program.path and _venv_of(program.path)
    if not (venv and profile.package):
        return None
    folders = [str(folder) for folder in venv.glob("lib/python*/site-packages")]
    return next((each.version for each in distributions(name=profile.package, path=folders)), None)


def _venv_of(executable: Path) -> Path | None:
    return executable.parent.parent if (executable.parent.parent / "pyvenv.cfg").is_file() else None


def _asked_for(spec: AgentSpec) -> list[Path]:
    names = filter(None, spec.options.get("mount", "").split(os.pathsep))
    paths = [Path(name).expanduser().resolve() for name in names]
    for path in paths:
        if not path.exists():
            raise spec.error(f"mount: {path} does not exist")
        if Path.home().resolve().is_relative_to(path):
            raise spec.error(f"mount: {path} would show all of your home folder. Name a folder in it.")
    return paths


def _runtime_of(spec: AgentSpec, path: Path) -> tuple[Path | None, bool]:
    """A script's interpreter, and whether the script looks for it on the PATH."""
    with path.open("rb") as file:
        line = os.fsdecode(file.readline(4096))
    words = [word for word in line[2:].split() if word[0] != "-"] if line.startswith("#!") else []
    if by_name := len(words) > 1 and words[0].endswith("/env"):
        if not (found := shutil.which(words[1])):
            raise spec.error(f"{path} needs {words[1]}, which is not on the PATH")
        runtime = Path(found).absolute() if _venv_of(Path(found)) else Path(found).resolve()
    elif words and (venv := _venv_of(path)):  # An installer may have put a line of shell first.
        runtime = venv / "bin/python"
    elif words:
        runtime = Path(words[0])
    else:
        return None, False
    if not runtime.is_file():
        raise spec.error(f"{path} needs {runtime}, which is gone. Install the program again.")
    return runtime, by_name


def _runtime_mounts(runtime: Path) -> dict[Path, Path]:
    """The interpreter and its libraries, at each place where it may look for them, and no more."""
    real, venv, places = runtime.resolve(), _venv_of(runtime), [runtime]
    while places[-1].is_symlink():
        places.append(Path(os.path.normpath(places[-1].parent / places[-1].readlink())))
    if venv and real.is_relative_to(venv):  # It is a copy, which needs its original's libraries.
        base = re.search(r"(?m)^executable *= *(.+)$", (venv / "pyvenv.cfg").read_text())
        real = Path(base[1].strip()).resolve() if base else real
    mounts = {venv: venv.resolve()} if venv else {}
    for place in (*places, real):
        if not any(map(place.is_relative_to, _SYSTEM)) and not (venv and place.is_relative_to(venv)):
            mounts[place] = real
            for name in ("lib", "lib64"):
                if (libraries := real.parent.parent / name).is_dir() and real.parent.name == "bin":
                    mounts[place.parent.parent / name] = libraries.resolve()
    return mounts
