"""The one door through which an agent's model calls pass. Importing it loads no HTTP library."""

from pytest_compaction.gateway.core import Gateway
from pytest_compaction.gateway.protocols import Request, Response

__all__ = ["Gateway", "Request", "Response"]
