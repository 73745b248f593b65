"""The `codex` agent: the real Codex binary, driven through its app server."""

from pytest_compaction.agents import credentials
from pytest_compaction.agents.base import Adapter, Session, Setting
from pytest_compaction.agents.binary import find_binary, locate
from pytest_compaction.agents.codex import options as settings
from pytest_compaction.agents.codex.vocabulary import CodexGateway, CodexVocabulary, Patient
from pytest_compaction.base.errors import InputError
from pytest_compaction.gateway.protocols import Backend
from pytest_compaction.gateway.responses import Responses
from pytest_compaction.gateway.standin import StandIn
from pytest_compaction.record.conversation import Model
from pytest_compaction.record.log import Log
from pytest_compaction.record.spec import AgentSpec
from pytest_compaction.sandboxes.base import Program

_COMPANION = "codex-code-mode-host"


class _Codex:
    options = settings.NAMES

    def check(self, spec: AgentSpec) -> None:
        settings.Options.of(spec)
        self.program(spec)
        credentials.OPENAI.check(spec)

    def program(self, spec: AgentSpec) -> Program:
        path = find_binary(spec, "codex_cli_bin", "bin/codex", "codex")
        if path is None:
            return Program("codex", None, helpers=(_COMPANION,))
        if (path.parent.parent / "codex-package.json").is_file():
            return Program("codex", path, path.parent.parent, (_COMPANION,))
        has_companion = path.with_name(_COMPANION).is_file()
        return Program("codex", path, path.parent if has_companion else None, (_COMPANION,))

    def check_successor(self, spec: AgentSpec, successor: AgentSpec) -> None:
        # The API cannot open a fake's blob, nor a fake the API's.
        alike = successor.adapter == spec.adapter and (successor.fake is None) == (spec.fake is None)
        if settings.Options.of(spec).opaque and not alike:
            raise InputError(
                f"agent {successor.text!r} cannot inherit the opaque summary of {spec.text!r}. "
                f"Use {spec.adapter}'s option compaction=readable."
            )

    def gateway(self, spec: AgentSpec, log: Log, script: Model, fake: Model | None) -> CodexGateway:
        wire, vocabulary = Responses("script"), CodexVocabulary()
        model: Backend
        if fake is not None:
            model = StandIn("fake", Patient(fake), Responses(spec.model), vocabulary)
        else:
            model = credentials.OPENAI.backend(spec, wire, log)
        return CodexGateway(wire, vocabulary, log, Patient(script), model)

    def start(self, setting: Setting) -> Session:
        from pytest_compaction.agents.codex.session import CodexSession

        return CodexSession(setting, locate(setting, self.program(setting.spec)))


ADAPTER: Adapter = _Codex()
