"""Commands and paths go into sentences as data: on one line, in backticks, and bounded."""

from __future__ import annotations


def quote(text: str, most: int = 200) -> str:
    line = " ".join(text.splitlines())
    if len(line) > most:
        line = f"{line[: most - 45]} ... {line[-40:]}"
    if not line.isprintable():
        line = "".join(letter if letter.isprintable() else " " for letter in line)
    return "`" + line.replace("`", "'") + "`"


def bullets(sentences: list[str], room: int) -> list[str]:
    """The last sentences that fit in `room` characters, and a count of the rest."""
    kept: list[str] = []
    for sentence in reversed(sentences):
        room -= len(sentence) + 3
        if room < 0:
            kept.append(f"- ({len(sentences) - len(kept)} more are left out.)")
            break
        kept.append(f"- {sentence}")
    return kept[::-1]
