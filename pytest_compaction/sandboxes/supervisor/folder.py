"""A trial's folder: the workspace, and beside it all else that its commands need."""

from __future__ import annotations

import os
import shlex
import stat
import sys
from contextlib import suppress

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"

_LONG_PATH = 400
"""Far enough below macOS's limit of 1,024 bytes for one more name."""


class Folder:
    """The paths of one trial, inside the sandbox."""

    def __init__(self, parent: str = "", root: str = "") -> None:
        """A new folder under `parent`, or else `root`, in which the workspace is already mounted."""
        self._mounted = bool(root)
        self.root = root or os.path.join(os.path.realpath(parent), "ws-" + os.urandom(6).hex())
        self.workspace = self.root + "/project"
        self.stubs = self.root + "/bin"
        self.private = self.root + "/run"
        self.environment = {
            "HOME": self.root + "/home",
            "TMPDIR": self.root + "/tmp",
            "PATH": f"{self.stubs}:{self.root}/python:{SYSTEM_PATH}",
            "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        if not self._mounted:
            os.mkdir(self.root, 0o700)
        try:
            for name in ("project", "bin", "run", "home", "tmp", "python"):
                os.makedirs(f"{self.root}/{name}", exist_ok=True)
            for name in ("python", "python3"):
                os.symlink(sys.executable, f"{self.root}/python/{name}")
            # A bare virtual environment: the user's own packages neither shape a trial nor slow its start.
            with open(self.root + "/pyvenv.cfg", "w") as file:
                file.write(
                    f"home = {os.path.dirname(sys.executable)}\ninclude-system-site-packages = false\n"
                )
            # A login shell reads /etc/profile, which may set the PATH anew, and then this file.
            with open(self.root + "/home/.profile", "w", errors="surrogateescape") as file:
                file.write(f"export PATH={shlex.quote(f'{self.stubs}:{self.root}/python')}:$PATH\n")
        except OSError:
            self.remove()
            raise

    def remove(self) -> None:
        if not self._mounted:
            remove(self.root)
            return
        with suppress(OSError):  # The mount point itself stays, and the rest is in memory.
            remove(self.workspace)


def remove(root: str) -> None:
    """Delete a tree of any depth and any modes, without following a link. Its writers must be gone."""
    try:
        if not stat.S_ISDIR(os.lstat(root).st_mode):
            os.unlink(root)
            return
    except FileNotFoundError:
        return
    os.chmod(root, 0o700)
    folders = [root]
    for folder in folders:
        with os.scandir(folder) as listing:
            entries = list(listing)
        for entry in entries:
            path = entry.path
            if not entry.is_dir(follow_symlinks=False):
                os.unlink(path)
                continue
            if entry.stat(follow_symlinks=False).st_mode & 0o700 != 0o700:
                os.chmod(path, 0o700)
            if len(os.fsencode(path[len(root) :])) > _LONG_PATH:
                path = os.path.join(root, os.urandom(8).hex())
                os.rename(entry.path, path)
            folders.append(path)
    for folder in reversed(folders):
        os.rmdir(folder)
