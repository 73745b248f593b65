"""Stage 0: bound the work on a very long text by choosing which lines to read."""

import re
from collections import Counter
from collections.abc import Iterable

Span = tuple[int, int]

_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|$)")
_PIECE = re.compile(r"(?s).{1,400}?[.!?]\s+|.{1,400}\s|.{1,400}")
_LONG_LINE = 20_000
_CHARACTERS, _LINES = 200_000, 8_000  # Ten times a long summary.
_REPEATS = 3
_AROUND = 12


def _fits(lines: list[Span]) -> bool:
    return len(lines) <= _LINES and sum(end - start for start, end in lines) <= _CHARACTERS


def choose_lines(text: str, names: Iterable[str]) -> tuple[list[Span], bool]:
    """The lines to read, and whether they hold everything that the text says."""
    lines = [match.span(1) for match in _LINE.finditer(text)]
    if _fits(lines):
        return lines, True
    lines = _without_repeats(text, lines)
    if _fits(lines):
        return lines, True
    wanted = re.compile("|".join(re.escape(name.rpartition("/")[2] or name) for name in names), re.IGNORECASE)
    near = {0, len(lines) - 1} | {at for at, line in enumerate(lines) if wanted.search(text, *line)}
    kept = {place for at in near for place in range(at - _AROUND, at + _AROUND + 1)}
    lines = [line for at, line in enumerate(lines) if at in kept]
    return lines if _fits(lines) else [], False


def _without_repeats(text: str, lines: list[Span]) -> list[Span]:
    """Keep the first and the last few of each line that occurs again and again."""
    pieces: list[Span] = []
    for start, end in lines:
        if end - start > _LONG_LINE:
            pieces += [match.span() for match in _PIECE.finditer(text, start, end)]
        else:
            pieces.append((start, end))
    left = Counter(text[start:end] for start, end in pieces)
    seen: set[str] = set()
    kept: list[Span] = []
    for start, end in pieces:
        line = text[start:end]
        left[line] -= 1
        structural = not line.strip() or line.lstrip().startswith(("```", "~~~"))
        if line not in seen or left[line] < _REPEATS or (structural and text[slice(*kept[-1])] != line):
            kept.append((start, end))
        seen.add(line)
    return kept
