import pytest
from mock_api import compaction, reply, tool_use

from pytest_compaction.base.errors import HarnessError
from pytest_compaction.record.conversation import Action, Cue, Said
from pytest_compaction.record.events import Summary

BY_PROMPT, BY_API = "anthropic:m", "anthropic:m,compaction=api"


def compacted(agent):
    agent.ask("Old prompt.")
    agent.compact()
    (summary,) = agent.log.of("summary")
    return summary


def test_a_summary_by_prompt_replaces_the_history(api, start):
    api.queue(reply("Old reply."), reply("The gist."), reply("New reply."))
    agent = start(BY_PROMPT)
    summary = compacted(agent)
    agent.ask("New prompt.")
    assert (summary.text, summary.mechanism) == ("The gist.", "a summary by prompt, with the built-in prompt")
    assert agent.log.order == ["compaction_starts", "summary"]
    assert [exchange.purpose for exchange in agent.log.exchanges] == ["turn", "compaction", "turn"]
    assert api.requests[1].body["tool_choice"] == {"type": "none"}
    (message,) = api.requests[2].body["messages"]
    gist, prompt = (block["text"] for block in message["content"])
    assert gist.endswith("\nThe gist.")
    assert prompt == "New prompt."


def test_the_apis_block_goes_back_unchanged(api, start):
    api.queue(reply("Old reply."), reply(compaction("The gist.")), reply("New reply."))
    agent = start(BY_API)
    summary = compacted(agent)
    agent.ask("New prompt.")
    assert (summary.text, summary.mechanism) == ("The gist.", "the API's compaction, with its own prompt")
    assert api.requests[1].body["compaction"] == {"type": "summarize"}
    assert api.requests[2].body["messages"][:-1] == [
        {"role": "assistant", "content": [compaction("The gist.")]}
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_users_prompt_serves_both_mechanisms(api, start, tmp_path, encoding):
    file = tmp_path / "mine.txt"
    file.write_bytes("Résumé,\r\nplease.\r\n".encode(encoding))
    api.queue(reply("Hi."), reply("Gist."), reply("Hi."), reply(compaction("Gist.")))
    for spec in (BY_PROMPT, BY_API):
        assert compacted(start(f"{spec},prompt={file}")).mechanism.endswith("the prompt in mine.txt")
    assert api.requests[1].body["messages"][-1]["content"][-1]["text"] == "Résumé,\nplease."
    assert api.requests[3].body["compaction"]["instructions"] == "Résumé,\nplease."


@pytest.mark.parametrize(
    ("spec", "answer", "reason"),
    [
        (BY_PROMPT, reply("A1 was sav", stop="max_tokens"), "max_tokens"),
        (BY_PROMPT, reply("A1 was sav", stop="refusal"), "refused"),
        (BY_PROMPT, reply({"type": "text", "text": "A1 was sav", "incomplete": True}), "incomplete"),
        (BY_PROMPT, reply(), "empty"),
        (BY_PROMPT, reply("Let me look.", tool_use("list_dir")), "called a tool"),
        (BY_API, reply(compaction(None)), "no compaction block"),
        (BY_API, reply("Just chatting."), "no compaction block"),
        (BY_API, reply(compaction("A1 was sav"), stop="max_tokens"), "max_tokens"),
    ],
)
def test_half_a_summary_is_no_summary(api, start, spec, answer, reason):
    api.queue(reply("Old reply."), answer, reply("Still here."))
    agent = start(spec)
    agent.ask("Old prompt.")
    agent.compact()
    (cutoff,) = agent.log.events
    assert reason in cutoff.reason
    agent.ask("New prompt.")
    texts = [block["text"] for message in api.requests[2].body["messages"] for block in message["content"]]
    assert texts == ["Old prompt.", "Old reply.", "New prompt."]


def test_a_paused_summary_is_completed(api, start):
    api.queue(reply("Hi."), reply("One,", stop="pause_turn"), reply(" two."))
    assert compacted(start()).text == "One, two."


def test_a_compaction_that_the_api_begins_is_logged_and_the_turn_goes_on(api, start):
    api.queue(reply(compaction("Gist.")), reply("Done."))
    agent = start(BY_API)
    assert agent.ask("Go.") == "Done."
    assert agent.log.order == ["compaction_starts", "summary"]


@pytest.mark.parametrize("mechanism", ["prompt", "api"])
def test_a_fake_is_sent_the_conversation_and_none_of_the_framing(start, mechanism):
    spec = f"fake:any,compaction={mechanism}"
    agent = start(spec)
    summary = compacted(agent)
    assert agent.fake.seen[-1].entries == [Said("user", "Old prompt."), Said("assistant", "fake is done")]
    successor = start(spec, inherited=summary, tools=False)
    successor.ask("Results?")
    (conversation,) = successor.fake.seen
    assert conversation.entries == [Said("user", "summary by fake"), Said("user", "Results?")]
    assert not conversation.has_tools


@pytest.mark.parametrize(("spec", "summary"), [(BY_PROMPT, "Gist."), (BY_API, compaction("Gist."))])
def test_compacting_in_mid_turn_hands_the_turn_to_the_model(api, start, spec, summary):
    api.queue(reply(summary), reply("Carried on."))
    agent = start(spec)

    def call():
        agent.session.compact_soon()
        return Action("run", command="echo $((6 * 7))")

    agent.cue(Cue((call,), scripted=True))
    assert agent.ask("Go.") == "Carried on."
    assert agent.log.order == ["tool_call", "tool_result", "compaction_starts", "summary"]
    assert api.requests[0].body["messages"][-1]["content"][0]["content"] == "42\n"
    assert "tool_result" not in str(api.requests[1].body["messages"])


def test_a_wish_to_compact_ends_with_its_turn(start):
    agent = start("fake:any")
    agent.cue(Cue((lambda: agent.session.compact_soon() or "Done.", Action("list"))))
    agent.ask("One.")
    agent.ask("Two.")
    assert agent.log.order == ["tool_call", "tool_result"]


@pytest.mark.parametrize(
    ("maker", "heir", "kind"),
    [
        (BY_API, BY_API, "compaction"),
        (BY_API, BY_PROMPT, "text"),
        ("fake:any,compaction=api", BY_API, "text"),
    ],
)
def test_a_block_is_inherited_natively_only_by_its_own_mechanism(api, start, maker, heir, kind):
    api.default = lambda seen: reply(compaction("Gist.") if "compaction" in seen.body else "Hi.")
    summary = Summary.model_validate_json(compacted(start(maker)).model_dump_json())
    start(heir, inherited=summary).ask("Go on.")
    first, _prompt = (block for message in api.requests[-1].body["messages"] for block in message["content"])
    assert first["type"] == kind
    assert summary.text in str(first)


def test_a_foreign_opaque_summary_cannot_be_inherited(start):
    with pytest.raises(HarnessError, match="opaque"):
        start(BY_API, inherited=Summary(text="", opaque=True, native={"item": "sealed"}))
