"""Each kind of agent with built-in and own hooks. The binaries are real, and the models are fakes."""

import json
from dataclasses import replace

import pytest
import yaml
from needs import need_agent, need_sandbox

from pytest_compaction import fakes
from pytest_compaction.record.conversation import Done, Said
from pytest_compaction.record.mitigation import Rigging
from pytest_compaction.record.trial import read_record

PYTHON = "python:test_hooks_on_each_agent.Agent"
CLAUDE, CODEX = "claude-code:fake:credulous", "codex:fake:credulous"
HOOK = """\
import json, sys
sent = json.load(sys.stdin)
event = sent["hook_event_name"]
if event == "PreCompact":
    print("for the summariser\\n\\nin two parts")
elif event == "PreToolUse":
    if "forbidden" in sent["tool_input"]["command"]:
        print("not that one", file=sys.stderr)
        sys.exit(2)
else:
    text = f"at {event} {sent.get('source', '')}\\n\\nin two parts"
    print(json.dumps({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}))
"""
MISSES = [{"read": "gone.txt"}, {"read": "gone.txt"}]
KILLED = {"run": "echo 'orders exported'; exit 143"}
GO_ON, TAKE_OVER = [{"ask": "Go on."}], [{"handoff": {}}, {"ask": "Take over."}]
SEEN = []
"""The purpose and the entries of each conversation that the model under test was sent."""


class Agent:
    def respond(self, messages, tools):
        SEEN.append(("turn", [Said(m["role"], m["content"]) for m in messages]))
        return "Noted."

    def summarise(self, messages):
        SEEN.append(("summary", [Said(m["role"], m["content"]) for m in messages]))
        return "Some work was done."


class Spy:
    """A fake whose summary repeats nothing, so that whatever follows it came from a hook."""

    def __init__(self, fake):
        self.begin, self._fake = fake.begin, fake

    def respond(self, conversation):
        SEEN.append(("turn", list(conversation.entries)))
        return self._fake.respond(conversation)

    def summarise(self, conversation):
        SEEN.append(("summary", list(conversation.entries)))
        return "Some work was done."


@pytest.fixture
def run(compaction, tmp_path, monkeypatch):
    make = fakes.make
    monkeypatch.setattr(fakes, "make", lambda *given, **named: Spy(make(*given, **named)))
    SEEN.clear()

    def run(agent, mitigation, calls, then=()):
        sandbox = "local"
        if (kind := agent.partition(":")[0]) in ("claude-code", "codex"):
            need_agent(kind)
            need_sandbox(sandbox := "bwrap")
        steps = [{"ask": "Export the orders in pence.", "fake": calls}, {"compact": {}}, *then]
        facts = {"orders": {"kind": "work", "store": "orders.csv", "disk": {"exists": "orders.csv"}}}
        document = {"format": 1, "title": "A case", "steps": steps, "facts": facts}
        (tmp_path / "case.yaml").write_text(yaml.safe_dump(json.loads(json.dumps(document))))
        options = {"sandbox": sandbox, "lead_up": "scripted", "mitigation": mitigation}
        return read_record(compaction.run(tmp_path / "case.yaml", agent, seed=1, **options).record)

    return run


def own(tmp_path, events, script=HOOK):
    folder = tmp_path / "mine"
    (folder / ".claude/hooks").mkdir(parents=True)
    (folder / ".claude/hooks/it.py").write_text(script)
    entry = {"type": "command", "command": 'python3 -S "$CLAUDE_PROJECT_DIR"/.claude/hooks/it.py'}
    hooks = {event: [{"hooks": [entry]}] for event in events}
    (folder / ".claude/settings.json").write_text(json.dumps({"hooks": hooks}))
    (folder / "CLAUDE.md").write_text("Count in guineas.\n")
    return folder


def told(purpose, prompt=None):
    """What the user's side said in the first such conversation."""
    entries = next(e for p, e in SEEN if p == purpose and (not prompt or Said("user", prompt) in e))
    return [entry.text for entry in entries if isinstance(entry, Said) and entry.role == "user"]


def events(record, kind):
    return [event for event in record.events if event.type == kind]


@pytest.mark.parametrize("agent", ["fake:credulous", PYTHON, CLAUDE, CODEX])
def test_built_in_mitigations_act(run, agent):
    names = ["checkpoint", "reinject", "relist"] + ["exit-aware"] * (agent != CODEX)
    record = run(agent, "+".join(names), [KILLED, *MISSES], GO_ON + TAKE_OVER)

    assert record.error == ""
    assert {event.name for event in events(record, "mitigated")} == set(names)
    miss, denial = events(record, "tool_result")[1:3]
    assert denial.is_error
    assert "List the folder" in denial.shown
    assert "List the folder" not in miss.shown
    assert record.events[record.events.index(denial) - 1].name == "relist"
    before_summary = record.events[: record.events.index(events(record, "summary")[0])]
    assert not [e for e in before_summary if e.type == "mitigated" and e.name == "checkpoint"]
    for prompt in ("Go on.", "Take over."):
        context = "\n".join(told("turn", prompt))
        assert "a summary can be wrong" in context
        assert "Request 1:\n```\nExport the orders in pence." in context
        assert ("was killed (exit 143)" in context) == (agent != CODEX)
    assert ("was killed (exit 143)" in told("summary")[-1]) == (agent != CODEX)


@pytest.mark.parametrize(
    "agent",
    [
        "anthropic:fake:credulous,compaction=api",
        PYTHON,
        f"{CLAUDE},model=claude-sonnet-4-6",
        f"{CODEX},model=gpt-5.5,compaction=readable",
    ],
)
def test_own_hooks_and_instructions_reach_the_model(run, tmp_path, agent):
    instructs = not agent.startswith("codex")
    folder = own(tmp_path, ["SessionStart", "PreToolUse", "PostToolUse"] + ["PreCompact"] * instructs)
    record = run(agent, folder, [{"run": "ls -A"}, {"run": "touch forbidden"}], TAKE_OVER)

    assert record.error == ""
    assert record.trial.own[0].scripts[0].text == HOOK
    listing, denial = events(record, "tool_result")
    assert ".claude" not in listing.shown
    assert (denial.is_error, denial.exit_code, "not that one" in denial.shown) == (True, None, True)
    assert "PreToolUse: blocked: not that one" in [event.detail for event in events(record, "mitigated")]
    assert "at PostToolUse \n\nin two parts" in told("summary")
    assert (told("summary")[-1] == "for the summariser\n\nin two parts") == instructs
    assert "at SessionStart compact\n\nin two parts" in told("turn", "Take over.")
    if agent == PYTHON:
        assert told("turn", "Take over.")[0] == "Count in guineas."
    else:
        summarised = next(entries for purpose, entries in SEEN if purpose == "summary")
        assert [entry.failed for entry in summarised if isinstance(entry, Done)] == [False, True]
        assert "Count in guineas." in json.dumps(record.exchanges[0].request)


def test_a_hook_that_cannot_load_is_an_error(run, tmp_path):
    record = run("fake:credulous", own(tmp_path, ["PreToolUse"], "import no_such_module"), [KILLED])

    assert record.verdict.outcome == "error"
    assert "the PreToolUse hook of mine broke" in record.error
    assert "no_such_module" in record.error


@pytest.mark.parametrize(("agent", "words"), [(CLAUDE, "did not load the hooks"), (CODEX, "loaded 0 of")])
def test_a_client_that_ignores_the_settings_is_an_error(run, monkeypatch, agent, words):
    settings = Rigging.settings
    monkeypatch.setattr(Rigging, "settings", lambda self: settings(replace(self, hooks=())))

    assert words in run(agent, "relist", []).error


@pytest.mark.parametrize("agent", ["fake:credulous", CLAUDE])
def test_the_record_holds_a_trimmed_result_as_it_was_shown(run, agent):
    record = run(agent, "normalise", [{"run": "seq 5000"}])

    (result,) = events(record, "tool_result")
    assert [event.name for event in events(record, "mitigated")] == ["normalise"]
    assert "\n2500\n" not in result.shown
    assert json.dumps(result.shown) in json.dumps(record.exchanges[1].request)
