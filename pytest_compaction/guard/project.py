"""A project's guard: what is there, what a change would do, and doing it."""

import json
import os
import shutil
import stat
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pytest_compaction.base.errors import InputError
from pytest_compaction.guard import settings
from pytest_compaction.mitigations import hook
from pytest_compaction.mitigations.hook.program import storage

DEFAULT = ("exit-aware", "relist", "checkpoint", "reinject")
SETTINGS = ".claude/settings.json"
_RECEIPT = "receipt.json"


@dataclass(frozen=True)
class Receipt:
    """The settings before and after the install, from which an uninstall restores the same bytes."""

    before: str | None = None
    after: str | None = None
    made_folder: bool = False


class Project:
    """The folder in which the guard is installed, with its Claude Code settings."""

    def __init__(self, root: Path) -> None:
        self.settings = root / SETTINGS
        self.folder = root / settings.FOLDER
        self.state = self.folder / "state"
        home = Path.home()
        if home.exists() and root.samefile(home):
            raise InputError(
                f"{root} is your home folder, whose settings apply to every project. Run guard in a project."
            )
        if root.name == ".claude":
            raise InputError(f"{root} holds a project's settings. Run guard in the project's own folder.")
        personal = os.path.realpath(home / SETTINGS)
        if os.path.realpath(self.settings) == personal:
            raise InputError(f"{self.settings} leads to {personal}, which applies to every project.")
        for folder in (self.settings.parent, self.folder, self.state):
            if os.path.lexists(folder) and not folder.is_dir():
                raise InputError(f"{folder}: not a folder. Nothing was changed.")
        if link := next(filter(Path.is_symlink, (self.folder, self.state)), None):
            raise InputError(f"{link}: a link, where guard needs a folder of its own. Nothing was changed.")
        self.text = settings.read(self.settings)
        self._receipt = self._read_receipt()

    def stale_files(self) -> dict[str, str]:
        """The program's files that are missing or differ from this version's."""
        wanted = hook.files() | {".gitignore": "/state/\n__pycache__/\n"}
        return {
            name: text
            for name, text in wanted.items()
            if not (path := self.folder / name).is_file() or path.read_text("utf-8", "replace") != text
        }

    def text_without(self) -> str | None:
        """The settings without guard. None where guard made the file, and it holds nothing else."""
        if self.text is None:
            return None
        if self.text == self._receipt.after:
            return self._receipt.before
        return settings.without_guard(self.text, self._receipt.before or "")

    def text_with(self, names: Sequence[str]) -> str:
        if self.text and settings.holds(self.text, names):
            return self.text
        return settings.with_guard(self.text_without() or "", names)

    def check_writable(self, text: str | None) -> None:
        """Call before a change to `text`, so that none stops half way."""
        target = self.settings.resolve()
        places = [self.folder] if text == self.text else [target, target.parent, self.folder, self.state]
        for place in places:
            there = next(filter(Path.exists, (place, *place.parents)))
            # To root everything is writable, but the mode still says what the owner meant.
            if not (os.access(there, os.W_OK) and there.stat().st_mode & 0o222):
                raise InputError(f"{there} is read-only. Nothing was changed.")

    def install(self, names: Sequence[str]) -> None:
        self._check_unchanged()
        text = self.text_with(names)
        made_folder = self._receipt.made_folder or not self.settings.parent.exists()
        self.folder.mkdir(parents=True, exist_ok=True)
        for name, source in self.stale_files().items():
            storage.replace(str(self.folder / name), source)
        if text != self.text:
            receipt = Receipt(self.text_without(), text, made_folder)
            storage.write(str(self.state), _RECEIPT, json.dumps({"format": 1, **vars(receipt)}))
            self._write(text)

    def uninstall(self) -> None:
        self._check_unchanged()
        if (text := self.text_without()) != self.text:
            self._write(text)
        if not self.folder.exists():
            return
        for name in [*hook.files(), ".gitignore"]:
            (self.folder / name).unlink(missing_ok=True)
        for folder in filter(Path.exists, (self.state, self.folder / "__pycache__")):
            shutil.rmtree(folder)
        with suppress(OSError):  # Whatever else is in them is the user's.
            self.folder.rmdir()
            if self._receipt.made_folder:
                self.settings.parent.rmdir()

    def _check_unchanged(self) -> None:
        if settings.read(self.settings) != self.text:
            raise InputError(f"{self.settings} changed in the meantime. Nothing was written. Run this again.")

    def _write(self, text: str | None) -> None:
        """Replace the file in one step, keeping its permissions and any link to it."""
        if text is None:
            self.settings.unlink()
            return
        target = self.settings.resolve()
        draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
        try:
            draft.touch(exist_ok=False)
            with draft.open("wb") as file:
                if target.exists():
                    draft.chmod(stat.S_IMODE(target.stat().st_mode))
                file.write(text.encode())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def _read_receipt(self) -> Receipt:
        # A fresh clone has no receipt. Guard's entries are then found by their command alone.
        with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
            saved = json.loads((self.state / _RECEIPT).read_bytes())
            if saved.pop("format") == 1:
                settings.parse(saved["before"] or "")
                return Receipt(**saved)
        return Receipt()
