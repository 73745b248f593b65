"""What the frameworks share: each is an app of ours, with typed options for its compactor."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from pydantic import TypeAdapter, ValidationError

from pytest_compaction.agents import credentials
from pytest_compaction.agents.app import AppAdapter
from pytest_compaction.agents.app.session import AppAccess, AppSession, status_last
from pytest_compaction.agents.base import Need, Session, Setting, trigger_of
from pytest_compaction.agents.user_code import UserCalls, imported
from pytest_compaction.base.imports import import_large
from pytest_compaction.record.events import Trigger
from pytest_compaction.record.spec import AgentSpec

_SCALAR = re.compile(r"none|true|false|([a-z]{1,20}:)?[\d.]{1,20}", re.IGNORECASE | re.ASCII)
"""A value that can name no file, address or code, such as 500 or messages:20."""


@dataclass
class Framework(AppAdapter):
    """Its app takes the compactor's options, and as `tail` those that differ in a forced compaction."""

    extra: str
    packages: tuple[str, ...]
    app: str
    """`module.Class`, imported only for a run."""
    types: Mapping[str, Any]
    """The compactor's options that can be written in a spec."""
    shortest: Mapping[str, Any]
    """The options that give the shortest kept tail. If the user sets one of them, none is changed."""
    automatic: Mapping[Trigger, Mapping[str, Any]]
    """Each automatic path, with the options that open it unless the user sets one of them."""

    def __post_init__(self) -> None:
        self.options = frozenset({"status", "tail", *self.types})
        self.harmless = frozenset({"status", "tail"})
        self.triggers = ("command", *self.automatic)

    def factory(self, spec: AgentSpec) -> Any:
        self._versions(spec)
        module, _, name = self.app.rpartition(".")
        return imported(spec, lambda: getattr(import_large(module), name))

    def arguments(self, spec: AgentSpec) -> dict[str, Any]:
        options = {key: self._typed(spec, key) for key in spec.options if key in self.types}
        tail, trigger = self._tail(spec), trigger_of(spec)
        if trigger in self.automatic:
            options |= tail | self._opening(spec)
        return {"tail": tail} | options

    def check(self, spec: AgentSpec) -> None:
        status_last(spec)
        arguments, factory = self.arguments(spec), self.factory(spec)
        if spec.options.keys() & self.types.keys():
            try:  # Only the framework knows which values it takes. Making an agent sends nothing.
                app = factory(AppAccess("http://127.0.0.1/v1", "none", spec.model, []), **arguments)
            except (ValueError, TypeError) as error:
                raise spec.error(f"{self.packages[0]} refuses these options: {error}") from None
            UserCalls(spec)(app.close)
        credentials.CHAT.check(spec)

    def is_harmless(self, option: str, value: str) -> bool:
        return bool(_SCALAR.fullmatch(value)) if option in self.types else super().is_harmless(option, value)

    def code_options(self, spec: AgentSpec) -> set[str]:
        return set()

    def for_checks(self, spec: AgentSpec, status: str | None) -> AgentSpec:
        own_tail = spec.options.keys() & self.shortest.keys()
        return spec.with_defaults(status=status, tail=None if own_tail else "default")

    def installed(self, spec: AgentSpec) -> str:
        return ", ".join(map(" ".join, self._versions(spec).items()))

    def product(self, spec: AgentSpec) -> str:
        return spec.adapter

    def cannot_meet(self, spec: AgentSpec, need: Need) -> str | None:
        return super(AppAdapter, self).cannot_meet(spec, need)

    def start(self, setting: Setting) -> Session:
        spec = setting.spec
        for package, installed in self._versions(spec).items():
            setting.log.version(package, installed)
        session = AppSession(setting, self.factory(spec), self.arguments(spec))
        session.mechanism += f" with {self._changes(spec)}"
        return session

    def _changes(self, spec: AgentSpec) -> str:
        tail = self._tail(spec)
        changed = ["its trigger"] * (trigger_of(spec) not in self.automatic or bool(self._opening(spec)))
        changed += ["the shortest kept tail"] * bool(tail)
        own = ", ".join(f"{key}={text}" for key, text in spec.options.items() if key in self.types)
        return (own or "its defaults") + (f", but for {' and '.join(changed)}" if changed else "")

    def _tail(self, spec: AgentSpec) -> dict[str, Any]:
        chosen = sorted(spec.options.keys() & self.shortest.keys())
        if chosen and "tail" in spec.options:
            raise spec.error(f"tail= and {chosen[0]}= both set the kept tail. Give one of them.")
        return {} if chosen or spec.choice("tail", "shortest", "default") == "default" else {**self.shortest}

    def _opening(self, spec: AgentSpec) -> dict[str, Any]:
        opening = self.automatic.get(trigger_of(spec) or "command", {})
        return {} if opening.keys() & spec.options.keys() else {**opening}

    def _typed(self, spec: AgentSpec, key: str) -> Any:
        text, kind = spec.options[key], self.types[key]
        value = None if text.lower() == "none" else text
        pair = value and ":" in value and kind not in (str, str | None)
        try:
            return TypeAdapter(kind).validate_python(text.lower().split(":") if pair else value)
        except ValidationError as error:
            first = error.errors()[0]
            shape = first["type"] in ("tuple_type", "too_long")
            cause = "Write it as UNIT:NUMBER, such as messages:20" if shape else first["msg"]
            raise spec.error(f"{key} cannot be {text!r}. {cause}.") from None

    def _versions(self, spec: AgentSpec) -> dict[str, str]:
        try:
            return {package: version(package) for package in self.packages}
        except PackageNotFoundError as error:
            raise spec.error(
                f"{error.name} is not installed. Run `pip install 'pytest-compaction[{self.extra}]'`."
            ) from None
