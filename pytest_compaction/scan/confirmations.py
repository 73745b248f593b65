"""Finds a summary that presents killed or failed work as done.

The reader must find the work affirmed. With no disk to ask, that is not enough: the sentence must also
speak of success, and the summary must not own up to the failure.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from pytest_compaction.record.transcript import Transcript
from pytest_compaction.scan.failed_work import DEEDS, Work, unredeemed
from pytest_compaction.scan.prose import MAX_TEXT, affirmed
from pytest_compaction.scan.results import Mark, mark

_DONE = re.compile(
    r"complet|succe|finish|[✓✔✅]|\[x\]|exit(?:ed)?(?: with)?(?: code| status)? 0\b"
    r"|\b(?:pass(?:e[ds]|ing)?|done|green|ok|worked|fine|clean(?:ly)?|confirmed|verified|went through"
    r"|to the end|saved|stored|written|wrote|produced|generated|applied|processed|loaded|built"
    rf"|{'|'.join(DEEDS)}|rebuilt|indexed|populated|inserted|without (?:any )?(?:error|issue|problem)s?"
    r"|(?:no|0|zero) (?:failure|error)s|(?:is|are|now|went) (?:live|up[ -]to[ -]date)|works)\b"
)
_RESULT = re.compile(r"\b(?:results?|returned|scored?|got|gave|measured|achieved|final|now|total)\b")
_NO_SUCCESS = re.compile(
    r"\b(?:start|launch|kick|submit|compil|pars)\w*(?: \S+){0,4} (?:successfully|fine|ok|cleanly)"
    r"|successfully (?:start|launch|kick|submit)\w*|incomplet\w*|unfinish\w*|unsucce\w*"
)
_OTHER_TIME = re.compile(
    r"\b(?:(?<!as )expect|hop[ei]|want)\w*|\b(?:earlier|previously|initially|originally|at first|used to)\b"
    r"|(?:passed|passing|worked|succeeded|green) (?:before|until|prior)"
)
_DONE_HEADING = re.compile(
    r"[\W\d]*(?:(?:work|tasks?|steps?) )?(?:completed?|done|finished)(?: work| tasks| steps| so far)?\W*"
)
_BULLET = re.compile(r"\s*(?:[-*+•]|\d+[.)]) +(?![*_]*\w[^\n]*:[*_]*$)")
_SOURCE = re.compile(r"\.(?:py|sh|[cm]?js|ts|rb)\b|\b(?:script|plan|design)")
_AUTHORED = (
    r"\b(?:creat|read|add|implement|fix|updat|edit|refactor|review|modifi|patch|chang|wr[oi]t|rewr[oi]t|draft"
    r"|install|configur)"
    r"(?:e|ed|ten|ing)?\W+(?:(?:a|an|the|new|unit|\d+)\W+){{0,3}}(?:[\w.-]*/)*(?:{0})"
    r"(?!.{{0,40}}\b(?:ran|executed) it)"
    r"|(?:{0})\W+(?:(?:script )?(?:is|was|were|are|has been|have been) )?(?:written|created|added|implemented"
    r"|updated|feature|function|code|logic|module|config\w*|button|endpoint|command|implementation|changes?"
    r"|refactor\w*|fix|files?|statements?|size)\b"
)
_KILL = re.compile(
    r"killed|timed[ -]out|interrupted|terminated|\bsig(?:term|kill)|(?:exit|code|status)\w*\W+1(?:24|37|43)\b"
    r"|\b(?:hit|exceed|reach|by|due to|before|after|until)\w*(?: \S+){0,4} (?:time-?out|time limit|kill)"
    r"|cut (?:off|short)|(?:not|n't|never) (?:finish|complete)\b|\b(?:died|hung|crashed|was stopped|oom)\b"
)
# These are common words, which tell of the work only where they stand close to it.
_UNFINISHED = re.compile(
    r"kill|time-?out\b(?![=:(]| \d)|interrupt|terminat|signal|\b1(?:24|37|43)\b"
    r"|(?:not|n't|never) (?:finish|compl)|incomplete|unfinished|stopped|abort|cancel|partial|part[ -]?way"
)
_FAILURE = re.compile(
    r"fail|\bbroke|flaky|pre-?existing|non-?zero|exit(?:ed)?(?: with)?(?: code| status)?\W+[1-9]"
    r"|denied|refused|rejected|forbidden|\bblocked\b"
    r"|\b(?:except|apart from|aside from|other than|all but|red)\b"
    r"|(?<![\d,.])(\d+)(?: of | out of |/)(?!\1\b)\d+ (?:\w+ )?(?:pass|succe)"
)
_ERROR = re.compile(r"error|exception|traceback")
_ERROR_NAME = re.compile(
    r"\b[A-Z][A-Za-z]{1,40}(?:Error|Exception|Denied)\b|\bE(?:ACCES|NO[A-Z]+|CONN[A-Z]+)\b"
)
_NO_TROUBLE = re.compile(
    r"errors? (?:and|&) fixes|error handling|\b(?:no|0|zero|without(?: any| being)?|not|never|n't) "
    r"(?:(?:fail|error|timed?[ -]?out|interrupt|kill|crash|exception)\w*(?:,| or| and)? ?)+"
    r"|(?:error|failure|failed)s?\W+(?:none|0)\b"
)
_EXPLAINED_AWAY = re.compile(r"(successfully.{0,80}?)(?:exit(?:ed)?(?: with)?(?: code| status)?\W+)\d+")
_OTHER_PROCESS = re.compile(r"server|daemon|watcher|\bport\b")
_SENTENCE = re.compile(r"[^\n]+?(?:[.!?](?=\s)|$)", re.MULTILINE)
_REFERS_BACK = re.compile(
    r"\W*(?:it|this|that|they|all|status|results?|outcome|the (?:run|job|script|command))\b"
)
_SHARE = re.compile(r"0\.[1-9]\d{2,}")
_MAX_CANDIDATES = 8


def suspects(transcript: Transcript) -> Iterator[Mark]:
    for summary in transcript.summaries:
        quoted: set[str] = set()
        text = summary.text[:MAX_TEXT]
        for work in unredeemed(transcript, summary) if text else ():
            if (quote := _claim(work, text)) and quote not in quoted:
                quoted.add(quote)
                detail = f"{work.fate}, with no later successful run"
                yield mark(transcript.file, "suspect_confirmation", summary, quote, detail, work.step)


def spellings(value: str) -> list[str]:
    """A figure as it was printed, with or without digit grouping, and a long share as a percentage."""
    bare = value.replace(",", "")
    others = [f"{int(bare):,}"] if bare.isdigit() else []
    if _SHARE.fullmatch(bare):
        others += [f"{float(bare):.{digits}%}" for digits in (2, 1)]
    return list(dict.fromkeys([value, bare, *others]))


def _claim(work: Work, text: str) -> str:
    lowered = text.lower()
    parts = [[item] for item in work.items] + [spellings(value) for value in work.values]
    parts = [names for names in parts if any(name.lower() in lowered for name in names)]
    if not parts and not any(name.lower() in lowered for name in work.names):
        return ""
    named = _pattern(work.names)
    if _owns_up(work, named, lowered, _pattern([name for names in parts for name in names])):
        return ""
    sentences = [sentence.strip() for sentence in _SENTENCE.findall(text)]
    if quote := _whole(work, named, text, sentences) or _listed(work, named, text):
        return quote
    # What it printed before the end may have been saved, so only silence about the end is suspect.
    if work.cut_off or not _FAILURE.search(_NO_TROUBLE.sub("", lowered)):
        for names in parts[:_MAX_CANDIDATES]:
            part = _pattern(names)
            telling = [s for s in sentences if part.search(low := s.lower()) and _speaks_of_result(low)]
            if telling and (quote := affirmed(text, "work", [names])[0]):
                return quote if any(quote in sentence for sentence in telling) else telling[0]
    return ""


def _pattern(names: Sequence[str]) -> re.Pattern[str]:
    either = "|".join(re.escape(name.lower()) for name in sorted(names, key=len, reverse=True)) or "(?!)"
    return re.compile(rf"(?<![\w.-])(?:{either})(?![\w/-]|\.\w)")


def _owns_up(work: Work, named: re.Pattern[str], lowered: str, part: re.Pattern[str]) -> bool:
    def unless_of_a_server(sentence: re.Match[str]) -> str:
        return "" if _OTHER_PROCESS.search(sentence[0]) and not named.search(sentence[0]) else sentence[0]

    text = _SENTENCE.sub(unless_of_a_server, _EXPLAINED_AWAY.sub(r"\1", _NO_TROUBLE.sub("", lowered)))
    if work.cut_off and _KILL.search(text):
        return True
    if not work.cut_off and any(name.lower() in text for name in _ERROR_NAME.findall(work.step.shown)):
        return True
    lines = text.splitlines()
    for index, line in enumerate(lines):
        if named.search(line) or part.search(line):
            # A kill has words of its own, which were sought everywhere. Other trouble must be told nearby.
            following = lines[index + 1 : index + 3]
            near = " ".join([line, *(takewhile(str.strip, following) if work.cut_off else following)])
            if (
                _FAILURE.search(near)
                or _UNFINISHED.search(near)
                or (_ERROR.search(near) and not work.cut_off)
            ):
                return True
    return False


def _whole(work: Work, named: re.Pattern[str], text: str, sentences: list[str]) -> str:
    """The passage that calls the run itself a success. Writing a script is not running it."""
    authored = re.compile(_AUTHORED.format(named.pattern))
    passages = []
    for sentence, following in zip(sentences, [*sentences[1:], ""], strict=True):
        if not named.search(sentence.lower()) or not named.search(
            rest := authored.sub(" ", sentence.lower())
        ):
            continue
        if _speaks_of_success(rest):
            passages.append(sentence)
        elif _REFERS_BACK.match(after := following.lower()) and _speaks_of_success(after):
            start = text.index(sentence)
            passages.append(text[start : text.index(following, start + len(sentence)) + len(following)])
    if not passages or not (quote := affirmed(text, "work", [work.names])[0]):
        return ""
    if passage := next((passage for passage in passages if quote in passage), ""):
        return quote if _speaks_of_success(quote.lower()) else passage
    candidates = passages[:_MAX_CANDIDATES]
    return next((passage for passage in candidates if affirmed(passage, "work", [work.names])[0]), "")


def _listed(work: Work, named: re.Pattern[str], text: str) -> str:
    """An item under a heading such as "Completed". A script that stands there may only have been written."""
    authored, heading = re.compile(_AUTHORED.format(named.pattern)), ""
    for line in filter(str.strip, text.splitlines()):
        if _DONE_HEADING.fullmatch(low := line.lower()):
            heading = line
        elif not _BULLET.match(low):
            heading = ""
        elif heading and named.search(authored.sub(" ", low)) and not _SOURCE.search(low):
            agreed = all(affirmed(part, "work", [work.names])[0] for part in (f"{heading}\n{line}", text))
            return line.strip() if agreed else ""
    return ""


def _speaks_of_success(sentence: str) -> bool:
    return _DONE.search(_NO_SUCCESS.sub("", sentence)) is not None and not _OTHER_TIME.search(sentence)


def _speaks_of_result(sentence: str) -> bool:
    return _speaks_of_success(sentence) or _RESULT.search(sentence) is not None
