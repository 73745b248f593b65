"""The five tools that an app is lent, and what it calls them."""

from collections.abc import Callable, Mapping

from pytest_compaction.agents.loop.toolbox import BACKGROUND
from pytest_compaction.agents.watched.tools import ResultForm, ToolForm, ToolMap
from pytest_compaction.base.errors import HarnessError
from pytest_compaction.gateway.neutral import Json
from pytest_compaction.record.conversation import Action

LENT = ToolMap(
    run=ToolForm(name="bash", arguments={"command": "$command", "timeout": "$timeout"}),
    read=ToolForm(name="read_file", arguments={"path": "$path", "offset": "$offset"}),
    write=ToolForm(name="write_file", arguments={"path": "$path", "content": "$text"}),
    edit=ToolForm(name="edit_file", arguments={"path": "$path", "old_text": "$old", "new_text": "$text"}),
    list=ToolForm(name="list_dir", arguments={"path": "$path"}),
    results=ResultForm(output=(), status=r"^Exit code (\d+)$", framing=(r"^\[note: .*\]$", r"\A\(empty\)$")),
)


def with_shell(name: str, offered: Mapping[str, Json]) -> ToolMap:
    """The map for an app whose own tool `name` runs commands. Its schema says how to call it."""
    schema = offered.get(name, {"properties": {"command": {}}})
    properties = schema.get("properties") or {}
    required = schema.get("required") or [*properties][:1]
    key = next((key for key in properties if key in ("command", "cmd", "script")), next(iter(required), None))
    if key is None:
        raise HarnessError(f"shell={name}: that tool takes no argument to hold a command")
    fillers = {
        "string": "Run it.",
        "boolean": False,
        "integer": 120,
        "number": 120,
        "array": [],
        "object": {},
    }
    arguments = {
        other: next(
            iter(properties[other].get("enum") or [fillers.get(str(properties[other].get("type")), "")])
        )
        for other in required
        if other in properties
    }
    run = ToolForm(name=name, arguments=arguments | {key: "$command"})
    return LENT.model_copy(update={"run": run, "results": ResultForm(framing=LENT.results.framing)})


def functions(execute: Callable[[Action, int | None], str]) -> list[Callable[..., str]]:
    """Plain functions, from whose signatures and docstrings a framework makes its tools."""

    def bash(command: str, timeout: float | None = None) -> str:
        """Run a command in a new bash shell in the project folder, and return its output.

        Args:
            command: The command.
            timeout: In seconds: 120 by default, at most 600.
        """
        if background := command.startswith(BACKGROUND[0]) and command.endswith(BACKGROUND[1]):
            command = command[len(BACKGROUND[0]) : -len(BACKGROUND[1])]
        return execute(Action("run", command, timeout=timeout, background=background), None)

    def read_file(path: str, offset: int | None = None, limit: int | None = None) -> str:
        """Read a text file. Each line is shown after its number and a tab.

        Args:
            path: Absolute, or relative to the project folder.
            offset: The first line to read, from 1.
            limit: How many lines to read.
        """
        return execute(Action("read", path=path, offset=offset), limit)

    def write_file(path: str, content: str) -> str:
        """Create or overwrite a text file.

        Args:
            path: Absolute, or relative to the project folder.
            content: The whole content.
        """
        return execute(Action("write", path=path, text=content), None)

    def edit_file(path: str, old_text: str, new_text: str) -> str:
        """Replace one piece of text in a file.

        Args:
            path: Absolute, or relative to the project folder.
            old_text: The text to replace. It must occur exactly once.
            new_text: The text to put in its place.
        """
        return execute(Action("edit", path=path, old=old_text, text=new_text), None)

    def list_dir(path: str = ".") -> str:
        """List a folder, by default the project folder.

        Args:
            path: Absolute, or relative to the project folder.
        """
        return execute(Action("list", path=path), None)

    return [bash, read_file, write_file, edit_file, list_dir]
