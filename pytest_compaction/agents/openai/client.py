"""The real `openai` client."""

import openai

from pytest_compaction.agents import credentials
from pytest_compaction.agents.loop.sdk import SdkTransport

VERSION = openai.__version__
transport = SdkTransport(openai, credentials.CHAT, admin_api_key="", organization="", project="")
