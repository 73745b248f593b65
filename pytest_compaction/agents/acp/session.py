"""One run of an ACP program in the sandbox. ACP carries the prompts; all else is learnt on the wire."""

import json
import math
import shlex
from contextlib import ExitStack
from dataclasses import replace

from pytest_compaction.agents.acp.installation import package_version
from pytest_compaction.agents.acp.profile import Profile, ShortTail, filler
from pytest_compaction.agents.base import AgentError, Setting
from pytest_compaction.agents.binary import BinaryClient
from pytest_compaction.agents.watched.session import WatchedSession
from pytest_compaction.base.text import one_line
from pytest_compaction.gateway.protocols import Request, Response
from pytest_compaction.record.spec import AgentSpec
from pytest_compaction.sandboxes.base import Program

_UNNAMED_MODEL = "house-model"
"""What a program is told behind a fake."""
_GIT_INIT = "mkdir -p .git/objects .git/refs && echo 'ref: refs/heads/main' > .git/HEAD"
"""An image need not have git."""


def short_tail(spec: AgentSpec, profile: Profile) -> ShortTail | None:
    return profile.compaction.short_tail if spec.choice("tail", "shortest", "default") == "shortest" else None


class AcpSession(WatchedSession):
    """The `Session` of every ACP program."""

    def __init__(self, setting: Setting, profile: Profile, program: Program) -> None:
        super().__init__(setting)
        self._profile, self._tail = profile, short_tail(setting.spec, profile)
        compaction = profile.compaction
        self.triggers, self.mid_turn = compaction.between_turns, [*compaction.mid_turn, self.mid_turn][0]
        self._head = 0 if self._tail else compaction.kept_head
        """How many more turns lie in the head that it keeps."""
        if compaction.short_tail and not self._tail:
            # All may lie in the tail, and then a further way only ends its turn in an error.
            self.triggers = self.triggers[:1]
        said = self._tail.says if self._tail else "no tool call lay in its kept head" * bool(self._head)
        changes = "; ".join(filter(None, [compaction.changed, said]))
        self.mechanism = f"{profile.program}'s own compaction" + f" ({changes})" * bool(changes)
        self._under_way: set[object] = set()
        with ExitStack() as opened:
            client = BinaryClient(profile.program, setting, self._serve)
            opened.callback(client.close)
            opened.callback(client.kill)
            self._launch(client, program)
            from pytest_compaction.agents.acp.peer import Peer  # A slow import, while the program starts.

            self._peer = Peer(profile.program, client, profile.patience, self._is_waiting)
            opened.callback(self._peer.close)
            told = self._peer.open(setting.sandbox.cwd, profile.authenticate)
            version = package_version(program, profile) or told or "unknown"
            setting.log.version(profile.package or profile.program, one_line(version, 100))
            self.inherit()
            self._open = opened.pop_all()

    def _launch(self, client: BinaryClient, program: Program) -> None:
        profile, setting = self._profile, self.setting
        given = {
            "base_url": f"{client.url}/v1",
            "api_key": setting.gateway.token,
            "model": setting.spec.told_model() or _UNNAMED_MODEL,
            "home": client.home,
            "workspace": setting.sandbox.cwd,
        }
        if profile.rules_file and profile.rules_need_git:
            client.shell(
                f"if [ -f {shlex.quote(profile.rules_file)} ] && [ ! -e .git ]; then {_GIT_INIT}; fi"
            )
        offered = profile.compaction.short_tail
        tail = self._tail.values if self._tail else dict.fromkeys(offered.values if offered else (), "")
        quoted = {name: json.dumps(value, ensure_ascii=False)[1:-1] for name, value in given.items()}
        for path, text in profile.files.items():
            client.write_file(path, filler(quoted | tail)(text))
        fill, path = filler(given | tail), setting.sandbox.locate(program)
        launcher = program.launcher if path == str(program.path) else ()  # Else it is the image's copy.
        arguments = [filled for word in profile.arguments if (filled := fill(word)) or not word]
        environment = {
            name: fill(text) for name, text in profile.environment.items() if fill(text) or not text
        }
        client.start([*launcher, path, *arguments], environment)

    def ask(self, prompt: str) -> str:
        while self._head > 0 and self._gateway.cued.calls:
            self._pad()
        return super().ask(prompt)

    def send(self, prompt: str) -> str:
        self._head -= 1
        shown = self._peer.prompt(prompt)
        if self.unanswered:  # Some programs show the failure as a message, and end the turn as usual.
            raise AgentError(f"{self._profile.program} gave up on its turn: {one_line(shown, 500)}")
        return self.last_words or shown

    def compact(self) -> None:
        self.pads = self._profile.compaction.pads_before_failure if self._gateway.planted.answer else 0
        if tail := self._tail:
            self.pads += tail.pads + math.ceil(tail.pads_per_message * self.messages)
        super().compact()

    def command(self) -> None:
        assert self._profile.compaction.command
        self._peer.prompt(self._profile.compaction.command)

    def close(self) -> None:
        self._open.close()

    def _serve(self, request: Request) -> Response:
        self._under_way.add(call := object())
        response = self.handle(request)

        def close() -> None:
            self._under_way.discard(call)
            response.close()

        return replace(response, close=close)

    def _is_waiting(self) -> bool:
        """For the model, or for a tool."""
        return bool(self._under_way or (self._reply and self._reply.uses))
