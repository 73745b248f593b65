"""Bubblewrap: the host's own system folders, read-only, in namespaces of their own."""

import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from pytest_compaction.base.errors import HarnessError
from pytest_compaction.sandboxes.base import Program, Sandbox
from pytest_compaction.sandboxes.confined import HOSTNAME, ROOT, WORKSPACE, Site
from pytest_compaction.sandboxes.pipes import Pipes
from pytest_compaction.sandboxes.supervisor.family import send_signal
from pytest_compaction.sandboxes.supervisor.folder import SYSTEM_PATH

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_SETTINGS = ("alternatives", "ld.so.cache", "localtime", "os-release", "ssl/certs")
_ADVICE = (
    "Bubblewrap needs user namespaces, which containers and Ubuntu's AppArmor rules often forbid: "
    "allow them, or use the docker sandbox."
)


class _Bubble(Pipes):
    def __init__(self, site: Site) -> None:
        reader, writer = os.pipe()
        with open(reader, "rb") as info:
            try:
                super().__init__([_bwrap(), "--info-fd", str(writer), *_arguments(site)], [writer])
            finally:
                os.close(writer)
            self._first: int | None = None
            with suppress(ValueError):  # It did not get that far, and its last words say why.
                self._first = json.load(info)["child-pid"]

    def end(self, *, force: bool) -> None:
        # bwrap ends as soon as it has collected the first process, whose id is taken until then.
        if force and self.process.poll() is None:
            send_signal(self._first or self.process.pid, signal.SIGKILL)
        self.process.wait()


def create(*, programs: Sequence[Program] = (), image: str | None = None) -> Sandbox:
    if sys.platform != "linux":
        raise HarnessError("The bwrap sandbox needs Linux. Use the docker sandbox.")
    _bwrap()
    try:
        return Site(programs).open("bwrap", _Bubble)
    except (OSError, HarnessError) as error:
        advice = _ADVICE if "namespace" in str(error) or "ermi" in str(error).partition("bwrap:")[2] else ""
        raise HarnessError(
            f"The bwrap sandbox cannot start: {str(error).rstrip('.')}. {advice}".strip()
        ) from error


def versions(image: str | None) -> dict[str, str]:
    said = subprocess.run([_bwrap(), "--version"], capture_output=True, text=True).stdout
    return {"bubblewrap": said.strip().removeprefix("bubblewrap ")}


def _bwrap() -> str:
    if found := shutil.which("bwrap"):
        return found
    raise HarnessError("bwrap is not installed. Install the package bubblewrap: `apt install bubblewrap`.")


def _arguments(site: Site) -> Iterator[str]:
    yield from ("--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try")
    yield from ("--as-pid-1", "--new-session", "--hostname", HOSTNAME, "--cap-drop", "ALL", "--chdir", "/")
    yield from ("--proc", "/proc", "--dev", "/dev")
    for folder in ("/tmp", "/dev/shm", ROOT):
        yield from ("--perms", "1777", "--tmpfs", folder)
    system = [Path(folder) for folder in _SYSTEM if os.path.isdir(folder)]
    for path in system:
        if path.is_symlink():
            yield from ("--symlink", os.readlink(path), str(path))
        else:
            yield from ("--ro-bind", str(path), str(path))
    python, needs = _python()
    mounts = {f"/etc/{name}": Path("/etc", name) for name in _SETTINGS if Path("/etc", name).exists()}
    yield from _read_only(mounts | {str(path): path for path in needs})
    hidden = _private([*system, *needs], Path(python))
    yield from (word for path in hidden for word in ("--tmpfs", str(path)))
    yield from _read_only(site.read_only)  # A program may be installed in a hidden folder.
    yield from (word for path in hidden for word in ("--remount-ro", str(path)))
    yield from ("--bind", str(site.workspace), WORKSPACE, "--remount-ro", "/")
    if os.geteuid() == 0:
        # Under another name in a user namespace, root would still own root's files and devices.
        for capability in ("CAP_SETUID", "CAP_SETGID", "CAP_SETPCAP"):
            yield from ("--cap-add", capability)
        yield from ("setpriv", f"--reuid={site.uid}", f"--regid={site.gid}", "--clear-groups")
        yield from ("--inh-caps=-all", "--bounding-set=-all")
    yield python


def _read_only(mounts: Mapping[str, Path]) -> Iterator[str]:
    for target, source in sorted(mounts.items()):
        for parent in reversed(Path(target).parents[:-1]):
            yield from ("--dir", str(parent))  # Made implicitly, it could be closed to other users.
        yield from ("--ro-bind", str(source), target)


def _private(visible: Sequence[Path], python: Path) -> list[Path]:
    """The user's folders that lie inside a mounted one, as a project in /usr/src/app does."""
    here = Path(__file__).resolve()
    candidates = [here.parents[1], here.parents[2], Path("/usr/src"), Path(os.path.expanduser("~"))]
    candidates += [Path(sysconfig.get_path("purelib", vars={"base": sys.base_prefix}))]
    with suppress(OSError):
        candidates.append(Path.cwd())
    needed = [python, *visible, *(Path(path).resolve() for path in (*_SYSTEM, *SYSTEM_PATH.split(":")))]
    hidden: list[Path] = []
    for path in sorted({path.resolve() for path in candidates if os.path.isdir(path)}):
        if (
            any(map(path.is_relative_to, visible))
            and not any(map(path.is_relative_to, hidden))
            and not any(other.is_relative_to(path) for other in needed)
        ):
            hidden.append(path)
    return hidden


@cache
def _python() -> tuple[str, tuple[Path, ...]]:
    """The system's Python, or else the one behind ours, with what it needs mounted."""
    for folder in SYSTEM_PATH.split(":"):
        path = Path(folder, "python3").resolve()
        if path.is_file() and any(map(path.is_relative_to, _SYSTEM)):
            check = "import ctypes, sys; sys.exit(sys.version_info < (3, 9))"
            if not subprocess.run([path, "-I", "-S", "-c", check], capture_output=True).returncode:
                return str(path), ()
    return _own_python()


def _own_python() -> tuple[str, tuple[Path, ...]]:
    # Builds such as pyenv's find their libraries by absolute path, so these keep their places.
    python = Path(getattr(sys, "_base_executable", None) or sys.executable).resolve()
    libraries = Path(sys.base_prefix, sys.platlibdir).resolve()
    needs = [python, Path(sysconfig.get_path("stdlib")).resolve()]
    needs += [path for path in libraries.glob("*.so*") if path.is_file()]
    return str(python), tuple(path for path in needs if not any(map(path.is_relative_to, _SYSTEM)))
