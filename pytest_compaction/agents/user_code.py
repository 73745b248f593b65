"""Imports and calls a user's code, so that whatever it does wrong is told in one clear line."""

import inspect
import os
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from pytest_compaction.agents.event_loop import lasting_loop, wait_for
from pytest_compaction.base.errors import HarnessError, InputError, describe_exception, suggest
from pytest_compaction.record.spec import AgentSpec


def attribute_named(spec: AgentSpec, name: str, expected: str) -> Any:
    """`module.attr`, from the current folder or the environment."""
    module_name, _, attribute = name.replace(":", ".").rpartition(".")
    if not module_name:
        raise spec.error(f"expected {expected}")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    module = import_module(module_name)
    if not hasattr(module, attribute):
        names = [name for name in vars(module) if not name.startswith("_")]
        raise spec.error(f"{module_name} has no {attribute!r}. {suggest(attribute, names)}")
    return getattr(module, attribute)


def imported(spec: AgentSpec, load: Callable[[], Any]) -> Any:
    try:
        return load()
    except InputError:
        raise
    except SystemExit as stop:
        cause = f"its module calls sys.exit({stop.code!r})"
    except Exception as error:
        cause = describe_exception(error)
    raise InputError(f"agent {spec.text!r} cannot be imported: {cause}")


class UserCalls:
    """Calls functions that may be async, all on the loop of the thread that made this."""

    def __init__(self, spec: AgentSpec, failure: type[HarnessError] = HarnessError) -> None:
        self._name, self._failure, self._loop = spec.text, failure, lasting_loop()

    def __call__(self, function: Callable[[], Any]) -> Any:
        try:
            result = function()
            return wait_for(result, self._loop) if inspect.iscoroutine(result) else result
        except SystemExit as stop:
            raise self._failure(f"{self._name} called sys.exit({stop.code!r})") from None
        except Exception as error:
            raise self._failure(f"{self._name} raised {describe_exception(error)}") from None

    def text(self, name: str, function: Callable[[], Any]) -> str:
        if not isinstance(text := self(function), str):
            raise HarnessError(f"{self._name}: {name} returned {type(text).__name__}, not str")
        return text
