"""Read and check the `codex` agent's options, and write the binary's configuration from them."""

import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from pytest_compaction.errors import InputError, suggest
from pytest_compaction.spec import AgentSpec

NAMES = frozenset({"binary", "compaction", "model", "retries"})
TOKEN_VARIABLE = "GATEWAY_TOKEN"
_DEFAULT_MODEL = "gpt-6.1-sol"
_MECHANISMS = ("opaque", "readable")
_MAX_RETRIES = 20


@dataclass(frozen=True)
class Options:
    model: str
    """The name that Codex is told. It decides the system prompt and the family of tools."""
    opaque: bool
    retries: int

    @classmethod
    def of(cls, spec: AgentSpec) -> "Options":
        place = f"agent {spec.text!r}"
        compaction = spec.options.get("compaction", "opaque").lower()
        if compaction not in _MECHANISMS:
            raise InputError(
                f"{place}: unknown compaction {compaction!r}. {suggest(compaction, _MECHANISMS)}"
            )
        retries = spec.options.get("retries", "4")
        if not (retries.isdecimal() and len(retries) < 10 and int(retries) <= _MAX_RETRIES):
            raise InputError(f"{place}: retries must be a whole number from 0 to {_MAX_RETRIES}")
        if spec.fake is None and "model" in spec.options:
            raise InputError(f"{place}: model= is for a fake. Name a real model as codex:MODEL.")
        model = spec.model if spec.fake is None else spec.options.get("model", _DEFAULT_MODEL)
        return cls(model, compaction == "opaque", int(retries))

    def config(self, url: str) -> str:
        """No approvals, no second sandbox, no traffic but model calls, and no agent but the one."""
        return f"""\
model_provider = "gateway"
approval_policy = "never"
sandbox_mode = "danger-full-access"
web_search = "disabled"
allow_login_shell = false
analytics.enabled = false
skills.bundled.enabled = false
agents.enabled = false
tools.experimental_request_user_input.enabled = false
shell_environment_policy.exclude = ["{TOKEN_VARIABLE}"]

[features]
api_key_model_discovery = false
apps = false
enable_request_compression = false
goals = false
image_generation = false
multi_agent = false
plugins = false
shell_snapshot = false
sleep_tool = false
unbounded_connection_retries = false

[model_providers.gateway]
# Under this name Codex sends what it sends to OpenAI itself.
name = "OpenAI"
base_url = "{url}"
env_key = "{TOKEN_VARIABLE}"
request_max_retries = {self.retries}
stream_max_retries = {self.retries}
capabilities.remote_compaction = "{"v2" if self.opaque else "unsupported"}"
"""


def api_key(spec: AgentSpec) -> str:
    __tracebackhide__ = True  # pytest's --showlocals would print the key.
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if not key:
        raise InputError(
            f"agent {spec.text!r}: set OPENAI_API_KEY, or try codex:fake:careful, which needs no key"
        )
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"agent {spec.text!r}: OPENAI_API_KEY holds a line break or a non-ASCII character")
    return key


def base_url(spec: AgentSpec) -> str:
    url = os.environ.get("OPENAI_BASE_URL", "").strip() or "https://api.openai.com/v1"
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.query:
            return url
    except ValueError:
        pass
    # The value is not repeated, since an address can hold a password.
    raise InputError(f"agent {spec.text!r}: OPENAI_BASE_URL must have the form http[s]://HOST[:PORT][/PATH]")
