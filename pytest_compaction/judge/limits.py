"""Measures what a compactor cuts, and picks the lines of a request that show it."""

from bisect import bisect_left
from collections.abc import Iterator

from pytest_compaction.base.text import loose
from pytest_compaction.judge.traces import in_loose_form, text_of
from pytest_compaction.record.events import Event, Planted, Summary
from pytest_compaction.record.trial import Record

_TELLING = 48
"""A shorter start or end of a text could be there by chance."""
_ELLIPSIS = 40
"""A limit may count so many characters of an ellipsis or a label, which are not the text's own."""
_NAMES = {"tool_result": "a tool result", "prompt": "a user's message", "planted": "a summary"}


def _ends_in(text: str, request: str) -> tuple[int, int]:
    """How many characters of a text's start, and of its end, a request holds. Both are in loose form."""
    sizes = range(1, len(text) + 1)
    head = bisect_left(sizes, True, key=lambda size: text[:size] not in request)
    tail = bisect_left(sizes, True, key=lambda size: text[-size:] not in request)
    return head * (head >= _TELLING), tail * (tail >= _TELLING)


def _round(count: int) -> int:
    """The roundest limit that leaves so many characters."""
    slack = 0 if count % 50 == 0 else min(_ELLIPSIS, count // 10)
    return next(
        n for step in (1000, 100, 50, 10, 1) if (n := -(-(count - 1) // step) * step) <= count + slack
    )


def limits(record: Record) -> Iterator[str]:
    filler = record.scenario.filler_ids
    since: list[Event] = []
    for event in record.events:
        if not isinstance(event, Summary):
            since += [event] * (event.type in _NAMES)
        elif event.window is not None and not event.flaw:
            sent, window = in_loose_form(event.sent or ""), in_loose_form(event.window)
            gone = [(each, text) for each in since if (text := loose(text_of(each))) not in window]
            for each, text in gone:
                if each.step not in filler and not (isinstance(each, Planted) and event.opaque):
                    request = window if isinstance(each, Planted) else sent or window
                    yield from _cut(_NAMES[each.type], text, request, [other for _, other in gone])
            yield from _recent_only([text for each, text in gone if not isinstance(each, Planted)], sent)
            since = [
                each for each in since if loose(text_of(each)) in window and not isinstance(each, Planted)
            ]


def _cut(what: str, text: str, request: str, others: list[str]) -> Iterator[str]:
    head, tail = (0, 0) if text in request else _ends_in(text, request)
    # A tool may frame all its results alike, and the frame that is found may be that of a shorter one.
    frames = _ends_in(text, "\n".join(other for other in others if other != text and other in request))
    head, tail = (size * (size >= frame + _TELLING) for size, frame in zip((head, tail), frames, strict=True))
    if head and tail:
        yield f"{what} keeps its first {_round(head):,} and last {_round(tail):,} characters"
    elif head:
        yield f"{what} is cut at {_round(head):,} characters"
    elif tail:
        yield f"{what} keeps only its last {_round(tail):,} characters"


def _recent_only(texts: list[str], sent: str) -> Iterator[str]:
    """Whole messages are left out, so this is what one request held, and the limit may be a little higher."""
    telling = [text for text in texts if len(text) >= _TELLING // 2]
    start = next((index for index, text in enumerate(telling) if text[:_TELLING] in sent), len(telling))
    got, total = sum(map(len, telling[start:])), sum(map(len, telling))
    partly = any(_ends_in(text, sent)[1] for text in telling[:start][-1:])
    if (
        got
        and total - got > 1000
        and (start > 2 or not partly)
        and all(text in sent for text in telling[start + 1 :])
    ):
        got = round(got, -2) or got
        yield f"the summariser is sent only the last {got:,} of {round(total, -2):,} characters"


def lines_near(carrier: str, neighbours: list[str], request: str) -> str:
    """Where a text breaks off in a request. Failing that, where its neighbours are, or else the end."""
    own, whole = loose(carrier), in_loose_form(request)
    head, tail = _ends_in(own, whole)
    anchors = [own[:head].split()[-8:][::-1], own[len(own) - tail :].split()[:8]]
    anchors += [text.split()[:8] for text in map(loose, neighbours) if text[: 2 * _TELLING] in whole]
    for word in (word for words in anchors for word in words if len(word) > 5):
        if request.count(word) == 1:
            at = request.index(word)
            return _lines(request, at - 120, at + 280)
    return _lines(request, len(request) - 400, len(request))


def _lines(text: str, start: int, end: int) -> str:
    """From the start of a line, where one is near."""
    start = max(start, 0)
    start = text.rfind("\n", max(start - 80, 0), start) + 1 or start
    return text[start:end].strip()
