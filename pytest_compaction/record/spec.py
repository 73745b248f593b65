"""The `ADAPTER:MODEL[,key=value]` notation that names an agent."""

from collections.abc import Collection
from dataclasses import dataclass

from pytest_compaction.base.errors import InputError, suggest


@dataclass(frozen=True)
class AgentSpec:
    """A parsed spec: which adapter, which model, and its options."""

    text: str
    adapter: str
    model: str
    options: dict[str, str]

    @classmethod
    def parse(cls, text: str) -> "AgentSpec":
        """Read a spec. `fake:careful` is short for `anthropic:fake:careful`."""
        head, *pairs = (part.strip() for part in text.split(","))
        adapter, _, model = head.partition(":")
        if not adapter or not model:
            raise InputError(
                f"agent {text!r}: expected ADAPTER:MODEL[,key=value], such as fake:careful or anthropic:MODEL"
            )
        options: dict[str, str] = {}
        for pair in pairs:
            key, _, value = (part.strip() for part in pair.partition("="))
            if not key or not value:
                raise InputError(f"agent {text!r}: expected key=value after the comma, not {pair!r}")
            if key in options:
                raise InputError(f"agent {text!r}: the option {key!r} is given twice")
            options[key] = value
        adapter = adapter.lower()
        if adapter == "fake":
            adapter, model = "anthropic", f"fake:{model}"
        return cls(text.strip(), adapter, model, options)

    @property
    def fake(self) -> str | None:
        """The name of the fake that stands in for the model, if any."""
        return self.model[5:].lower() if self.model.lower().startswith("fake:") else None

    def allow_only(self, known: Collection[str]) -> None:
        for key in self.options:
            if key not in known:
                raise InputError(f"agent {self.text!r}: unknown option {key!r}. {suggest(key, known)}")
