"""Where a trial's commands run."""

from collections.abc import Sequence
from contextlib import closing
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from pytest_compaction.base.errors import HarnessError, InputError, suggest

if TYPE_CHECKING:
    from pytest_compaction.sandboxes.base import Program, Sandbox

NAMES: tuple[str, ...] = ("local", "bwrap", "docker")
"""Each is a module here with the functions `create` and `versions`."""


def open_sandbox(name: str, *, programs: Sequence["Program"] = (), image: str | None = None) -> "Sandbox":
    """A new sandbox with an empty workspace, that can run `programs`. The caller closes it.

    `image` replaces Docker's default image. The other sandboxes ignore it.
    """
    if name not in NAMES:
        raise InputError(f"There is no sandbox named {name!r}. {suggest(name, NAMES)}")
    sandbox: Sandbox = import_module(f"{__name__}.{name}").create(programs=programs, image=image)
    return sandbox


@cache
def versions(name: str, image: str | None = None) -> dict[str, str]:
    """What a sandbox that has opened is made of, for a record."""
    found: dict[str, str] = import_module(f"{__name__}.{name}").versions(image)
    return found


@cache
def problem(name: str, image: str | None = None) -> str | None:
    """Why a sandbox is unusable here and how to fix that, or None. It tries one, once."""
    try:
        with closing(open_sandbox(name, image=image)) as sandbox:
            (sandbox.workspace / "in").touch()
            done = sandbox.run("mv in out", timeout=30)
            if not (sandbox.workspace / "out").exists():
                return (
                    f"The {name} sandbox cannot change files in {sandbox.workspace.parents[1]} "
                    f"({done.output.strip()}). Set TMPDIR to a folder that it can share."
                )
    except (HarnessError, OSError) as error:
        return str(error)
    return None


def choose(
    name: str | None, image: str | None, danger: str | None, prefix: str, first: str = "docker"
) -> str:
    """The sandbox that the user named, or else one that confines the `danger`, if there is any.

    `prefix` is how the user's options begin, for the messages. `first` is the one to prefer.
    """
    chosen = (name or ("docker" if image else "")).lower()
    if chosen and chosen not in NAMES:
        raise InputError(f"unknown sandbox {name!r}. {suggest(chosen, NAMES)}")
    if image and chosen != "docker":
        raise InputError(f"{prefix}image is for the docker sandbox, and {chosen} is chosen. Drop one.")
    if chosen == "local" or not (chosen or danger):
        return "local"
    problems = []
    for candidate in [chosen] if chosen else dict.fromkeys([first, "docker", "bwrap"]):
        if (cause := problem(candidate, image)) is None:
            return candidate
        problems.append(f"{candidate}: {cause}")
    if chosen:
        raise InputError(f"the sandbox is not usable. {problems[0]}")
    lead = f"{danger}, and no sandbox that confines it is usable."
    advice = f"To run it unconfined, with your own rights, pass {prefix}sandbox local."
    raise InputError("\n".join([lead, *problems, advice]))
