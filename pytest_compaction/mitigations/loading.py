"""Reads a user's own mitigation from a folder or a file, and refuses one that could not act."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pytest_compaction.base.errors import InputError, suggest
from pytest_compaction.base.files import not_json, read_text, size_in_words
from pytest_compaction.record.mitigation import DEFAULT_TIMEOUT, Hook, HookScript, Own

MAX_BYTES = 256 * 2**10
MAX_SCRIPTS = 100
_LIMIT = f"{MAX_SCRIPTS} files and {size_in_words(MAX_BYTES)}"
EVENTS = (
    *("SessionStart", "SessionEnd", "UserPromptSubmit", "Stop", "StopFailure", "Notification"),
    *("PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest", "PermissionDenied"),
    *("PreCompact", "PostCompact", "SubagentStart", "SubagentStop", "InstructionsLoaded"),
    *("Setup", "ConfigChange", "CwdChanged", "FileChanged", "WorktreeCreate", "WorktreeRemove"),
    *("TaskCreated", "TaskCompleted", "TeammateIdle", "Elicitation", "ElicitationResult"),
    *("PreModelSwitch", "PostModelSwitch", "PostToolBatch", "UserPromptExpansion"),
)
_SETTINGS = ("settings.json", ".claude/settings.json")
_INSTRUCTIONS = ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md")
_SCRIPTS = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl")
_PATH = re.compile(
    r"""(?:(?P<variable>\$\{?CLAUDE_(?:PROJECT_DIR|PLUGIN_ROOT)\}?)(?P<slash>"?/)|(?<![^\s"'=<;&|(]))"""
    r"(?P<path>[\w.~/$@+-]+)"
)
_CODE = re.compile(r"^ *(```|~~~).*?^ *\1|`[^`\n]*`", re.MULTILINE | re.DOTALL)
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |\S)+)")


def load(path: Path) -> Own:
    path = Path(os.path.abspath(path))
    settings, instructions = _parts(path)
    hooks: list[Hook] = []
    scripts: dict[str, str] = {}
    if settings:
        root = _project_of(settings)
        hooks = [_rooted(hook, settings, root, scripts) for hook in _hooks(settings)]
        if not hooks and not instructions:
            raise InputError(f"{settings}: it has no `hooks`, so it would change nothing")
        if scripts:  # What the named scripts may import or call.
            homes = [(root / name).parent for name in scripts if Path(name).suffix in _SCRIPTS]
            folders = {settings.parent, *(home for home in homes if home.is_relative_to(settings.parent))}
            beside = [file for folder in folders for file in folder.iterdir() if file.suffix in _SCRIPTS]
            for file in [*beside, *(settings.parent / "hooks").rglob("*")]:
                hidden = file.name.startswith(".")
                if file.is_file() and not hidden and file.suffix != ".pyc":
                    _keep(file, root, scripts)
    text = _instructions(instructions)
    if not hooks and not text:
        raise InputError(f"{instructions[0]}: it is empty, so it would change nothing")
    generic = path.name.lower() in ("settings.json", ".claude")
    named = next((each for each in path.parents if each.name != ".claude"), path) if generic else path
    name = re.sub(r"[^\w.-]+", "-", named.name)[:60].strip("-.") or "own"
    kept = tuple(HookScript(path=key, text=value) for key, value in sorted(scripts.items()))
    return Own(name=name, hooks=tuple(hooks), scripts=kept, instructions=text)


def _parts(path: Path) -> tuple[Path | None, list[Path]]:
    """The settings file and the instruction files."""
    if not path.is_dir():
        if path.suffix.lower() == ".json":
            return path, []
        if path.suffix.lower() in (".md", ".markdown", ".txt"):
            return None, [path]
        raise InputError(f"{path}: expected a folder, a settings file (.json) or instructions (.md or .txt)")
    try:
        folders = [folder for folder in (path, path / ".claude") if folder.is_dir()]
        found = {str(file.relative_to(path)).lower(): file for f in folders for file in sorted(f.iterdir())}
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    settings = next((found[name] for name in _SETTINGS if name in found), None)
    instructions = [found[name.lower()] for name in _INSTRUCTIONS if name.lower() in found]
    if not settings and not instructions:
        raise InputError(f"{path}: it holds none of {', '.join(_SETTINGS + _INSTRUCTIONS)}")
    return settings, instructions


def _project_of(file: Path) -> Path:
    return file.parent.parent if file.parent.name == ".claude" else file.parent


def _instructions(files: list[Path]) -> str:
    """Their text, and then that of each file that they import with `@PATH`."""
    texts: dict[Path, str] = {}
    waiting = [(file, _project_of(file).resolve()) for file in files]
    for file, root in waiting:
        if (real := file.resolve()) in texts:
            continue
        texts[real] = text = _text(file).strip()
        if len(texts) > MAX_SCRIPTS or sum(map(len, set(texts.values()))) > MAX_BYTES:
            raise InputError(f"{file}: the instructions of a mitigation are limited to {_LIMIT}")
        for word in dict.fromkeys(_IMPORT.findall(_CODE.sub("", text))):
            name = word.replace("\\ ", " ").rstrip(".,;:!?)")
            if not os.path.isfile(imported := file.parent / os.path.expanduser(name)):
                continue
            if not imported.resolve().is_relative_to(root):
                raise InputError(
                    f"{file}: @{name} is not in {root}. Only files from there are copied into a trial."
                )
            waiting.append((imported, root))
    return "\n\n".join(dict.fromkeys(filter(None, texts.values())))


def _text(path: Path) -> str:
    text = read_text(path, MAX_BYTES)
    if "\0" in text:
        raise InputError(f"{path}: this is not a text file")
    return text.replace("\r\n", "\n")


def _hooks(path: Path) -> Iterator[Hook]:
    def shaped(value: object, kind: type, place: str) -> Any:
        if not isinstance(value, kind):
            words: dict[type, str] = {dict: "an object", list: "a list", str: "text"}
            raise InputError(f"{path}: {place}: expected {words[kind]}")
        return value

    try:
        data = json.loads(_text(path))
    except (RecursionError, ValueError) as error:
        raise not_json(path, error) from None
    if shaped(data, dict, "the top level").get("disableAllHooks"):
        raise InputError(f"{path}: disableAllHooks: it turns the hooks off, so they would change nothing")
    for event, groups in shaped(data.get("hooks", {}), dict, "hooks").items():
        if event not in EVENTS:
            raise InputError(f"{path}: hooks: unknown event {event!r:.100}. {suggest(event, EVENTS)}")
        for number, group in enumerate(shaped(groups, list, f"hooks.{event}")):
            place = f"hooks.{event}.{number}"
            matcher = shaped(shaped(group, dict, place).get("matcher", ""), str, f"{place}.matcher")
            for index, entry in enumerate(shaped(group.get("hooks"), list, f"{place}.hooks")):
                at = f"{place}.hooks.{index}"
                if shaped(entry, dict, at).get("type") != "command":
                    raise InputError(f'{path}: {at}.type: only hooks of type "command" can run in a trial')
                if extra := sorted(entry.keys() - {"type", "command", "timeout", "statusMessage"}):
                    raise InputError(f"{path}: {at}: a trial cannot honour {extra[0]!r:.100}. Remove it.")
                if not (command := shaped(entry.get("command"), str, f"{at}.command")).strip():
                    raise InputError(f"{path}: {at}.command: it is empty")
                try:
                    timeout = entry.get("timeout", DEFAULT_TIMEOUT)
                    hook = Hook(event=event, matcher=matcher, command=command, timeout=timeout)
                    hook.matches("")
                except ValidationError as invalid:
                    first = invalid.errors()[0]
                    raise InputError(f"{path}: {at}.{first['loc'][0]}: {first['msg']}") from None
                except (re.error, OverflowError, RecursionError) as error:
                    raise InputError(f"{path}: {place}.matcher: not a regular expression: {error}") from None
                yield hook


def _rooted(hook: Hook, settings: Path, root: Path, scripts: dict[str, str]) -> Hook:
    """Keep the files that a command names, and point it at their copies outside the workspace."""

    def point(match: re.Match[str]) -> str:
        name = match["path"]
        file = Path(os.path.normpath(root / name))
        is_script = file.suffix in _SCRIPTS
        if ("." in name or "/" in match[0]) and file.is_relative_to(root) and os.path.isfile(file):
            _keep(file, root, scripts)
            return f"${{CLAUDE_PLUGIN_ROOT}}{match['slash'] or '/'}{file.relative_to(root)}"
        before = hook.command[: match.start()]
        is_run = re.search(
            r"(?:^|[;&|]|\b(?:python[\d.]*|bash|sh|node|ruby|perl)(?: -\w+)*\s)[\s\"']*$", before
        )
        if is_run and (is_script or match["variable"]):
            raise InputError(
                f"{settings}: hooks.{hook.event}: {name} is not a file in {root}. "
                "Only scripts from there are copied into a trial."
            )
        return match[0]

    return hook.model_copy(update={"command": _PATH.sub(point, hook.command)})


def _keep(file: Path, root: Path, scripts: dict[str, str]) -> None:
    scripts[str(file.relative_to(root))] = _text(file)
    if len(scripts) > MAX_SCRIPTS or sum(map(len, scripts.values())) > MAX_BYTES:
        raise InputError(f"{file}: the scripts of a mitigation are limited to {_LIMIT}")
