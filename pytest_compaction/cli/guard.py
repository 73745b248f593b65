import argparse
import difflib
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

from pytest_compaction.base.errors import InputError, require_posix, suggest
from pytest_compaction.base.text import inert
from pytest_compaction.guard import settings
from pytest_compaction.guard.project import DEFAULT, SETTINGS, Project
from pytest_compaction.mitigations.hook import EVENTS
from pytest_compaction.mitigations.hook.program import storage

_NO_PYTHON = "there is no working `python3`, 3.9 or later, on the PATH. The hooks do nothing without it."
_LOCAL = ".claude/settings.local.json"


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    install = actions.add_parser("install", help="add the hooks to the project in the current folder")
    install.add_argument(
        "--only",
        action="append",
        metavar="NAME",
        help=f"repeatable; from {', '.join(EVENTS)}. Default: those installed, or else {', '.join(DEFAULT)}",
    )
    uninstall = actions.add_parser("uninstall", help="remove the hooks, their program and their state")
    for action in (install, uninstall):
        action.add_argument("--yes", "-y", action="store_true", help="make the change without asking")
    status = actions.add_parser("status", help="say what is installed, and how often it acted")
    status.add_argument("--yes", "-y", action="store_true", help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> int:
    require_posix()
    project = Project(Path.cwd())
    if arguments.action == "install":
        return _install(project, _chosen(arguments.only or [], project), arguments.yes)
    return _uninstall(project, arguments.yes) if arguments.action == "uninstall" else _status(project)


def _chosen(only: list[str], project: Project) -> list[str]:
    asked = [name.strip().lower() for names in only for name in names.replace("+", ",").split(",")]
    for name in asked:
        if name not in EVENTS:
            raise InputError(f"--only: {name!r} is not a hook-based mitigation. {suggest(name, EVENTS)}")
    installed = set(settings.names(project.text or "")) & set(EVENTS)
    return [name for name in EVENTS if name in (asked or installed or DEFAULT)]


def _install(project: Project, names: list[str], yes: bool) -> int:
    text, files = project.text_with(names), project.stale_files()
    if text == project.text and not files:
        print(f"Already installed: {', '.join(names)}.")
    else:
        project.check_writable(text)
        _show(project, text)
        if files:
            print(f"Write {len(files)} file(s) of the hook program to {settings.FOLDER}/.")
        if not _agreed(yes):
            return 1
        project.install(names)
        print(f"Installed: {', '.join(names)}. Start a new Claude Code session to use them.")
    for warning in _warnings(project):
        print(f"WARNING: {warning}")
    return 0


def _uninstall(project: Project, yes: bool) -> int:
    text = project.text_without()
    if text == project.text and not (project.folder / "hook.py").exists() and not project.state.exists():
        print("Guard is not installed here.")
        return 0
    project.check_writable(text)
    _show(project, text)
    print(f"Delete the hook program, its logs and its stored values from {settings.FOLDER}/.")
    if not _agreed(yes):
        return 1
    project.uninstall()
    print("Uninstalled.")
    return 0


def _status(project: Project) -> int:
    if not (names := settings.names(project.text or "")):
        print("Guard is not installed here.")
        return 1
    acts = Counter(str(act.get("name")) for act in storage.entries(str(project.state), "acts.jsonl"))
    lines = [f"Installed in {SETTINGS}:", *(f"  {name}: acted {acts[name]} time(s)" for name in names)]
    problems = _warnings(project)
    if project.stale_files() or not set(names) <= set(EVENTS) or project.text_with(names) != project.text:
        problems.append("The hooks are incomplete or from another version. Run `guard install` again.")
    lines += [f"WARNING: {problem}" for problem in problems]
    if error := storage.read(str(project.state), "last-error.txt").strip():
        lines.append(f"The latest error in a hook, which did not stop the agent: {error}")
    print(inert("\n".join(lines)))
    return 1 if problems else 0


def _warnings(project: Project) -> list[str]:
    warnings = [] if _has_python() else [_NO_PYTHON]
    texts = {SETTINGS: project.text}
    with suppress(InputError):
        texts[_LOCAL] = settings.read(Path(_LOCAL))
    switches = {name: settings.parse(text or "").get("disableAllHooks") for name, text in texts.items()}
    deciding = SETTINGS if switches.get(_LOCAL) is None else _LOCAL
    if switches[deciding]:
        warnings.append(f'"disableAllHooks" in {deciding} turns every hook off.')
    return warnings


def _has_python() -> bool:
    """A version manager's shim can be on the PATH and still start nothing."""
    probe = ["python3", "-I", "-S", "-c", "import sys; sys.exit(sys.version_info < (3, 9))"]
    try:
        return not subprocess.run(probe, input=b"", capture_output=True, timeout=10).returncode
    except (OSError, subprocess.TimeoutExpired):
        return False


def _show(project: Project, text: str | None) -> None:
    if text == project.text:
        return
    if project.settings.is_symlink():
        print(inert(f"{SETTINGS} is a link, so the change goes to {project.settings.resolve()}."))
    before, after = ((side or "").removeprefix("\ufeff").splitlines() for side in (project.text, text))
    old, new = ("/dev/null" if side is None else SETTINGS for side in (project.text, text))
    # No lines of context: the user's other settings can hold keys.
    print(inert("\n".join(difflib.unified_diff(before, after, old, new, n=0, lineterm=""))))


def _agreed(yes: bool) -> bool:
    if yes:
        return True
    if sys.stdin and sys.stdin.isatty():
        print("Make this change? [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().lower() in ("y", "yes"):
            return True
    print("Nothing was changed. To make this change, run the command again with --yes.")
    return False
