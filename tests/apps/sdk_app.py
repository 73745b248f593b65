"""An agent on the real `openai` client, whose own code puts each stream together."""

import httpx2
import openai
from sample_apps import Agent, declared


class Sdk(Agent):
    def __init__(self, session, stream="yes", **options):
        super().__init__(session, **options)
        self.client.close()
        self.client = openai.OpenAI(
            base_url=session.base_url,
            api_key=session.api_key,
            http_client=httpx2.Client(trust_env=False, verify=False),
        )
        self.stream = stream == "yes"

    def post(self, messages, tools=False):
        request = {"model": self.session.model, "messages": messages, "extra_body": {"top_k": 3}}
        request |= {"tools": list(map(declared, self.tools.values()))} if tools and self.tools else {}
        if self.stream:
            with self.client.chat.completions.stream(**request) as stream:
                completion = stream.get_final_completion()
        else:
            completion = self.client.chat.completions.create(**request)
        return {"content": None} | completion.choices[0].message.model_dump(exclude_none=True, warnings=False)
