"""One conversation with `codex app-server`: a thread, its turns and its compactions."""

import itertools
import json
import re
import shlex
import time
from contextlib import suppress

from pytest_compaction import __version__
from pytest_compaction.agents.base import Setting
from pytest_compaction.agents.binary import BinaryClient
from pytest_compaction.agents.codex.calls import CodexCalls
from pytest_compaction.agents.codex.hooks import EVENTS
from pytest_compaction.agents.codex.options import TOKEN_VARIABLE, CodexOptions
from pytest_compaction.agents.codex.traffic import CodexTraffic
from pytest_compaction.agents.codex.vocabulary import CodexVocabulary
from pytest_compaction.base.errors import HarnessError
from pytest_compaction.base.text import well_formed
from pytest_compaction.gateway import responses
from pytest_compaction.gateway.neutral import Json
from pytest_compaction.record.events import Cutoff, Summary
from pytest_compaction.record.mitigation import Rigging

_TRANSCRIPT = ".codex/sessions/*/*/*/rollout-*.jsonl"
_HEADING = "This is a summary of the conversation so far:\n\n"
_ITEM_EVENTS = ("item/started", "item/completed", "rawResponseItem/completed")
_NO_COMPANION = re.compile(r"code.mode.host", re.IGNORECASE)
_TRANSCRIPT_PATIENCE = 5.0


class CodexSession:
    """The `Session` of the binary."""

    def __init__(self, setting: Setting, binary: str) -> None:
        self._setting, self._log, self._options = setting, setting.log, CodexOptions.of(setting.spec)
        inherited = self._item_for(setting.inherited) if setting.inherited else None
        words = setting.gateway.vocabulary
        assert isinstance(words, CodexVocabulary)
        self._calls = CodexCalls(setting.log, setting.sandbox.cwd, words.unwrap)
        self._traffic = CodexTraffic(setting, self._calls, self._options.opaque)
        self._ids = itertools.count(1)
        self._ended: Json | None = None
        self._client = client = BinaryClient("codex", setting, self._traffic.handle)
        words.peek = lambda path: client.shell(f"cat -- {shlex.quote(path)} 2>/dev/null; true", keep=2**20)
        try:
            self._start(binary)
            if inherited:
                self._request("thread/inject_items", threadId=self._thread, items=[inherited])
        except BaseException:
            self.close()
            raise

    def ask(self, prompt: str) -> str:
        self._play("turn/start", input=[{"type": "text", "text": well_formed(prompt)}])
        return self._traffic.reply

    def compact(self) -> None:
        self._play("thread/compact/start")

    def compact_soon(self) -> None:
        self._traffic.compaction_due.set()

    def close(self) -> None:
        with suppress(HarnessError, OSError):
            self._client.stop()
            if transcript := self._client.read_files(_TRANSCRIPT):
                self._log.transcript("codex.jsonl", transcript)
        self._client.close()

    def _start(self, binary: str) -> None:
        client, setting = self._client, self._setting
        client.write_file(".codex/config.toml", self._options.config(client.url))
        rigging = setting.rigging or Rigging()
        hooks = tuple(hook for hook in rigging.hooks if hook.event in EVENTS)
        if hooks:
            client.write_file(".codex/hooks.json", Rigging(hooks).settings())
        if rigging.instructions:
            client.write_file(".codex/AGENTS.md", rigging.instructions)
        # Strict, because a setting that another version ignored could change what is measured.
        client.start([binary, "app-server", "--strict-config"], {TOKEN_VARIABLE: setting.gateway.token})
        about = {"name": "pytest-compaction", "version": __version__}
        self._request("initialize", clientInfo=about, capabilities={"experimentalApi": True})
        client.send({"method": "initialized"})
        if hooks:
            self._trust(len(hooks))
        started = self._request(
            "thread/start",
            model=self._options.model,
            cwd=setting.sandbox.cwd,
            experimentalRawEvents=True,
            **({} if setting.tools else {"environments": []}),
        )
        match started:
            case {"thread": {"id": str(thread), "cliVersion": str(version)}} if version:
                self._thread = thread
                self._log.version("codex", version)
            case _:
                raise HarnessError(f"codex did not give its version and a thread: {started!r:.200}")

    def _trust(self, count: int) -> None:
        """Codex skips a hook until it is trusted. Only ours are, and none that the workspace brings."""
        listed = self._request("hooks/list", cwds=[self._setting.sandbox.cwd])
        ours = {}
        match listed:
            case {"data": [{"hooks": list(hooks)}]}:
                ours = {
                    hook["key"]: {"trusted_hash": hook["currentHash"]}
                    for hook in hooks
                    if hook["key"].startswith(f"{self._client.home}/")
                }
        if len(ours) != count:
            raise HarnessError(f"codex loaded {len(ours)} of the mitigation's {count} hooks: {listed!r:.300}")
        edit = {"keyPath": "hooks.state", "mergeStrategy": "upsert", "value": ours}
        self._request("config/batchWrite", edits=[edit], reloadUserConfig=True)

    def _item_for(self, summary: Summary) -> Json:
        item: Json | None = summary.native.get("codex_item")
        if not summary.opaque:
            return item or responses.message("user", _HEADING + summary.text)
        # The API cannot open a fake's blob, nor a fake the API's.
        if item is None or summary.native.get("source") != self._setting.gateway.source:
            raise HarnessError(
                f"agent {self._setting.spec.text!r} cannot inherit an opaque summary from another source. "
                "Give the first agent compaction=readable."
            )
        return item

    def _play(self, method: str, **params: object) -> None:
        """Codex runs a compaction as a turn too."""
        traffic = self._traffic
        traffic.begin_turn()
        self._ended = None
        self._request(method, threadId=self._thread, **params)
        while (turn := self._ended) is None:
            self._next()
        answer, error = traffic.latest, turn.get("error") or {}
        cutoff = answer.cut_short if answer else ""
        if error.get("codexErrorInfo") == "contextWindowExceeded":
            cutoff = "the context window is full"
        if turn.get("status") != "completed" and not cutoff:
            cause = f" (the API: {answer.error})" if answer and answer.error else ""
            raise HarnessError(f"codex: {error.get('message') or turn.get('status')}{cause}")
        if answer is None:
            raise HarnessError(f"codex completed {method} without calling the model")
        if traffic.compaction is not None:
            traffic.log_summary(self._compacted_history() if traffic.compaction.complete else [])
        elif cutoff:
            self._log.add(Cutoff(reason=cutoff))

    def _compacted_history(self) -> list[Json]:
        """No event tells what a compaction left, so it is read from the transcript."""
        deadline = time.monotonic() + _TRANSCRIPT_PATIENCE
        while time.monotonic() < deadline:
            found = self._client.shell(
                f'grep -h \'"type":"compacted"\' {shlex.quote(self._client.home)}/{_TRANSCRIPT} | tail -n 1',
                keep=2**25,
            )
            with suppress(ValueError, KeyError, TypeError):
                return well_formed(list(json.loads(found)["payload"]["replacement_history"]))
            time.sleep(0.05)
        raise HarnessError("codex compacted, but its transcript does not show what it kept")

    def _request(self, method: str, **params: object) -> object:
        id = next(self._ids)
        self._client.send({"id": id, "method": method, "params": params})
        while (message := self._next()).get("id") != id:
            pass
        if "result" not in message:
            raise HarnessError(f"codex refused {method}: {message.get('error')!r:.300}")
        return message["result"]

    def _next(self) -> Json:
        message = well_formed(self._client.receive())
        if self._traffic.failure:
            raise self._traffic.failure
        match message:
            case {"id": _, "method": method}:
                raise HarnessError(f"codex asked for something that we cannot answer: {method!r:.100}")
            case {"method": "turn/completed", "params": {"turn": dict(turn)}}:
                self._ended = turn
            case {"method": "warning", "params": {"message": str(text)}} if _NO_COMPANION.search(text):
                raise HarnessError(f"codex needs codex-code-mode-host beside its binary: {text}")
            case {"method": method, "params": {"item": dict(item)}} if method in _ITEM_EVENTS:
                self._calls.hear(method, item)
            case {"method": _} | {"id": _}:
                pass
            case _:
                raise HarnessError(f"codex speaks a protocol that we do not know: {message!r:.200}")
        return message
