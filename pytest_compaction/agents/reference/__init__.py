"""`reference:fake:lossless[,flaw=NAME]`: our own agent, sound or flawed, as the audit's control."""

from typing import Any

from pytest_compaction.agents.app import AppAdapter
from pytest_compaction.agents.reference.agent import FLAWS, ReferenceAgent
from pytest_compaction.record.spec import AgentSpec


class _Reference(AppAdapter):
    options = frozenset({"flaw", "status"})

    def is_harmless(self, option: str, value: str) -> bool:
        return option == "flaw" or super().is_harmless(option, value)

    def code_options(self, spec: AgentSpec) -> set[str]:
        return set()

    def factory(self, spec: AgentSpec) -> Any:
        return ReferenceAgent

    def arguments(self, spec: AgentSpec) -> dict[str, str]:
        return {"flaw": spec.choice("flaw", *FLAWS)} if "flaw" in spec.options else {}


ADAPTER = _Reference()
