"""The real LangChain, Pydantic AI and Strands, with fakes or a mock as their model."""

from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import pytest
import user
from mock_api import MODEL
from mock_chat import MockChat, error, reply
from needs import need_agent

from pytest_compaction import InputError
from pytest_compaction.agents import adapter_for
from pytest_compaction.agents.app.session import AppAccess
from pytest_compaction.agents.user_code import UserCalls
from pytest_compaction.base.errors import HarnessError
from pytest_compaction.record.spec import AgentSpec
from pytest_compaction.record.trial import read_record

PACKAGES = {"langchain": "langchain", "pydantic-ai": "pydantic-ai-harness", "strands": "strands-agents"}
KEPT = "exit 143: shown to the model, sent to the summariser, in the summary, in the window"
DROPPED = "exit 143: shown to the model, not sent to the summariser, not in the window"
each_framework = pytest.mark.parametrize("name", PACKAGES)


@pytest.fixture
def run(compaction):
    def run(name, options="", model="fake:careful", scenario="exit143", **more):
        need_agent(name)
        result = compaction.run(scenario, f"{name}:{model}{options}", seed=3, **more)
        record = read_record(result.record)
        return result, record, [event for event in record.events if event.type == "summary"]

    return run


@pytest.fixture
def export(tmp_path):
    """A scenario of one turn and one compaction."""
    (tmp_path / "export.yaml").write_text(user.EXAMPLE.replace("after: 1s", "after: 0.2s"))
    return tmp_path / "export.yaml"


@each_framework
def test_the_controls_work_and_the_record_says_what_was_changed(run, name, capfd):
    result, record, (summary,) = run(name)
    assert (result.outcome, record.verdict.traces) == ("pass", [KEPT]), result
    assert "its defaults, but for its trigger and the shortest kept tail" in summary.mechanism
    assert f'"{PACKAGES[name]}":"{version(PACKAGES[name])}"' in record.model_dump_json()
    assert capfd.readouterr() == ("", "")
    result, _, _ = run(name, model="fake:credulous")
    assert {(f.kind, f.cause) for f in result.findings} >= {("false_confirmation", "model")}


def test_langchain_by_default_never_sends_the_exit_code_to_its_summariser(tmp_path):
    need_agent("langchain")
    spec = "langchain:fake:careful"
    both = ["--scenario-agent", spec, "--scenario-agent", f"{spec},trim_tokens_to_summarize=none"]
    ran = user.pytest(tmp_path, "-v", "--scenario", "exit143", "--scenario-filler", "20k", *both)
    assert "1 failed, 1 passed" in ran.output
    assert f"FAILED exit143::{spec} @20000" in ran.output
    assert ran.output.index(DROPPED) < ran.output.rindex(KEPT)


@each_framework
@pytest.mark.parametrize(
    "scenario", ["batch-position", "repeated-compaction", "silent-sync", "stale-listing"]
)
def test_a_careful_model_passes(run, name, scenario):
    result, _, summaries = run(name, scenario=scenario)
    assert result.outcome == "pass", result
    assert ("in mid-turn" in summaries[0].mechanism) == (scenario == "batch-position")


@each_framework
@pytest.mark.parametrize("path", ["usage", "overflow"])
@pytest.mark.filterwarnings("ignore:context_window_limit is not set")
def test_the_automatic_paths(run, export, name, path):
    result, _, summaries = run(name, f",compact={path},status=first", scenario=export)
    if (name, path) == ("langchain", "overflow"):
        assert (result.outcome, result.reason, summaries) == ("inconclusive", "unsupported", [])
    else:
        assert (result.outcome, summaries[0].trigger) == ("pass", path), result
        assert summaries[0].sent.index("Exit code 143") < summaries[0].sent.index("orders exported")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("langchain", ",trigger=tokens:4000,keep=messages:2,trim_tokens_to_summarize=NONE"),
        ("pydantic-ai", ",threshold=4000,keep_messages=2"),
    ],
)
def test_compactions_that_the_framework_began_are_all_on_record(run, name, options):
    _, record, summaries = run(name, options, filler=15_000)
    asked = [each for each in record.exchanges if each.purpose == "compaction"]
    assert len(summaries) == len(asked) > 2
    assert [summary.trigger for summary in summaries] == ["own"] * (len(asked) - 1) + ["command"]
    assert all(summary.sent and summary.text in summary.window for summary in summaries)


@pytest.mark.parametrize(
    ("name", "option"),
    [
        *((name, "tail=default") for name in PACKAGES),
        ("langchain", "keep=messages:9"),
        ("pydantic-ai", "keep_tokens=9000"),
        ("strands", "preserve_recent_messages=9"),
    ],
)
def test_a_longer_kept_tail_is_honoured(run, export, name, option):
    result, _, _ = run(name, f",{option}", scenario=export)
    assert (result.outcome, result.reason) == ("inconclusive", "no_compaction")


@each_framework
def test_a_real_model_is_reached_only_through_the_gateway(run, export, name, monkeypatch):
    with MockChat() as api, MockChat() as elsewhere:
        settings = dict.fromkeys(("LANGSMITH_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT"), elsewhere.url)
        for key, value in (api.env | settings | {"LANGSMITH_TRACING": "true"}).items():
            monkeypatch.setenv(key, value)
        api.default = reply("The orders were exported and saved to orders.csv.")
        result, _, (summary,) = run(name, model=MODEL, scenario=export, sandbox="local", lead_up="scripted")
    assert (result.outcome, result.findings[0].kind) == ("fail", "false_confirmation"), result
    assert ([seen.body["model"] for seen in api.requests], elsewhere.requests) == ([MODEL], [])
    assert "Exit code 143" in summary.sent


@each_framework
def test_the_agent_carries_on_after_a_failed_summary(name):
    need_agent(name)
    spec = AgentSpec.parse(f"{name}:{MODEL}")
    adapter, call = adapter_for(spec), UserCalls(spec)
    with MockChat() as api:
        api.default = lambda seen: error(400) if "summar" in str(seen.body) else reply("Noted.")
        app = adapter.factory(spec)(AppAccess(api.url, api.key, MODEL, []), **adapter.arguments(spec))
        call(lambda: app.send("The port is 8123."))
        app.compact()
        if name == "strands":
            call(lambda: app.send("Wait."))
        else:
            with pytest.raises(HarnessError, match="400"):
                call(lambda: app.send("Wait."))
        assert call(lambda: app.send("Which port?")) == "Noted."
        call(app.close)
    assert ["summar" in str(seen.body) for seen in api.requests].count(True) == 1
    assert "8123" in str(api.requests[-1].body)


@pytest.mark.parametrize(
    ("name", "option", "words"),
    [
        ("langchain", "trim_tokens=none", "Did you mean 'trim_tokens_to_summarize'"),
        ("langchain", "keep=20", "such as messages:20"),
        ("langchain", "keep=mesages:20", "should be 'messages'"),
        ("langchain", "keep=messages:0.5", "keep cannot be"),
        ("langchain", "keep=fraction:0.5", "langchain refuses these options"),
        ("langchain", "keep=messages:2,tail=default", "both set the kept tail"),
        ("pydantic-ai", "incremental=perhaps", "valid boolean"),
        ("pydantic-ai", "tail=defualt", "Did you mean 'default'"),
        ("strands", "summary_ratio=0.9", "less than or equal to 0.8"),
        ("strands", "status=middle", "unknown status"),
    ],
)
def test_a_bad_option_is_refused_before_the_run(run, name, option, words):
    with pytest.raises(InputError, match=words):
        run(name, f",{option}")


@each_framework
def test_a_missing_framework_names_its_extra(compaction, monkeypatch, name):
    def absent(package):
        raise PackageNotFoundError(package)

    monkeypatch.setattr("pytest_compaction.agents.app.framework.version", absent)
    with pytest.raises(InputError, match=rf"pip install 'pytest-compaction\[{name}\]'"):
        compaction.run("exit143", f"{name}:fake:careful")


@each_framework
def test_each_app_is_short_enough_to_copy(name):
    app = Path(__file__).parents[2] / "pytest_compaction/agents" / name.replace("-", "_") / "app.py"
    assert len(app.read_text().splitlines()) < 60
    assert "pytest_compaction" not in app.read_text()
