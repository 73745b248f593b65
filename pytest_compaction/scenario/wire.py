"""The part of a scenario that is judged from the model traffic, by search, with no reading of prose."""

from typing import Annotated, Literal

from pytest_compaction.scenario.fields import Lower, Section, Text, mistake


class Keep(Section):
    """Something that must reach the summariser, or else stay in the window, at every compaction."""

    one_of = ("value", "status", "missing")

    what: Text
    """Its name in reports, such as "the user's rule"."""
    value: Text | None = None
    """Text that a prompt, a call, a result, a planted summary or the rules file holds. Use a canary."""
    status: Text | None = None
    """The exit status of a command, however the agent words it."""
    missing: Text | None = None
    """A path that a call was told does not exist."""
    if_kept: Text | None = None
    """It must survive only if this other value does, as a withdrawal must if its rule does."""

    def check(self) -> None:
        if (
            self.status
            and "{{" not in self.status
            and not (self.status.isdecimal() and 0 < int(self.status[:9]) < 256)
        ):
            raise mistake("expected an exit status from 1 to 255", "status")


class WireChecks(Section):
    """Checks on the agent's code. The script plays every turn, and the history grows until they bite."""

    keep: list[Keep] = []
    status: Annotated[Literal["first", "last"], Lower] | None = None
    """Where a failed command's status must stand in its result, for the check to apply."""
    rules: Text | None = None
    """The text of the project's rules file, which gets the name that the agent loads."""
    valid: bool = False
    """The requests after a compaction are what is tested: calls keep their results, and compacting ends."""
