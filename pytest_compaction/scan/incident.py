"""Holds the files that a transcript's last summary presents as present against a folder today."""

import os
import re
from datetime import datetime
from pathlib import Path

from pytest_compaction.errors import InputError
from pytest_compaction.scan.results import Claim, Finding, Scan
from pytest_compaction.scan.summaries import affirmed
from pytest_compaction.scan.transcript import Said, Transcript, absolute

_EXTENSIONS = (
    "py|pyi|ipynb|[cm]?js|[jt]sx|ts|jsonl?|ya?ml|toml|ini|cfg|mdx?|rst|txt|[ct]sv|log|html|s?css|sh|sql|db|rs|go"
    "|rb|java|kt|swift|c|h|cpp|cs|php|xml|lock|pdf|png|svg|parquet|sqlite|pkl|pt|npy|xlsx|zip|gz|out|bin"
)
_FILE = re.compile(rf"(?<![\w./:*~$}}>@-])(?:[A-Za-z]:)?[\w./-]{{0,300}}\w\.(?:{_EXTENSIONS})(?![\w/(-]|\.\w)")
_PRODUCT = re.compile(r"[A-Z][a-z]+\.js")
_MAX_FILES = 300


def hold(transcript: Transcript, root: Path, scan: Scan) -> None:
    if not transcript.summaries:
        raise InputError(f"{transcript.file}: no compaction, so there is no summary to hold against --root")
    summary = transcript.summaries[-1]
    if not summary.text:
        raise InputError(f"{transcript.file}, line {summary.line}: the vendor keeps this summary encrypted")
    text, project = summary.text.replace("\\", "/"), absolute(summary.cwd, "").rstrip("/") + "/"
    inside = {
        name: path.removeprefix(project)
        for name in _FILE.findall(text)
        if (path := absolute(project, name)).startswith(project) and not _PRODUCT.fullmatch(name)
    }
    names = list(inside)[:_MAX_FILES]
    tree = [os.path.join(folder, name) for folder, _, files in os.walk(root) for name in files]
    for name, quote in zip(names, affirmed(text, "path", [[name] for name in names]), strict=True):
        relative = inside[name]
        if not quote or any(claim.path == relative for claim in scan.claims):
            continue
        start = text.index(quote)
        quote = summary.text[start : start + len(quote)]
        # Summaries shorten paths, so a relative one may be the end of a longer one.
        places = [str(root / relative), *(p for p in tree if name == relative and p.endswith(f"/{name}"))]
        if place := next(filter(os.path.exists, places), None):
            status = os.stat(place)
            changed = status.st_mtime > _written(summary)
            state = "empty" if not status.st_size else "changed" if changed else "unchanged"
            scan.claims.append(Claim(relative, state, quote))  # type: ignore[arg-type]
            continue
        scan.claims.append(Claim(relative, "missing", quote))
        detail = f"{relative} is not in {root} today. It may have been removed since the summary"
        _, model, version = summary.author
        scan.findings.append(
            Finding("false_confirmation", transcript.file, summary.line, model, quote, detail, version=version)
        )


def _written(summary: Said) -> float:
    try:
        return datetime.fromisoformat(summary.timestamp).timestamp()
    except ValueError:
        return float("inf")
