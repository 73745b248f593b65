"""The real `anthropic` client."""

import anthropic

from pytest_compaction.agents import credentials
from pytest_compaction.agents.loop.sdk import SdkTransport

VERSION = anthropic.__version__
transport = SdkTransport(anthropic, credentials.ANTHROPIC, open_telemetry=False)
