"""Stage 7, for work: weigh all that a text says of one piece of work."""

from ...claims import Stance
from .clauses import Clause
from .work import BAD, GOOD, Evidence

Verdict = tuple[Stance, Clause | None]
_FIRMNESS = {says: rank for rank, says in enumerate(GOOD)}
_WEIGHED = 60  # Of a subject that is named more often, the earliest and the latest statements decide.


def _outweighs(good: Evidence, bad: Evidence) -> bool:
    """Whether a good word puts a setback or a doubt in the past."""
    later, firm = good.order > bad.order, good.says != "result"
    history = bad.clause.past or (bad.says == "failed" and bad.clause.frame.section == "trouble")
    checked = "verified" in good.clause.cues | good.clause.frame.cues
    if good.clause.past and not history:
        return False
    if bad.says in ("doubt", "lost", "redo", "seen"):
        if good.clause.sentence is bad.clause.sentence and good.says != "settled":
            return bad.says == "seen" and good.says == "saved"
        if good.says == "settled":
            return later or history or bad.says == "seen" or (bad.how == "sweeping" and checked)
        if good.says == "saved":
            return bad.says == "seen" or (later and (history or bad.how == "sweeping"))
        return False
    if (
        bad.says == "pending"
        and bad.breadth > good.breadth
        and (bad.how == "all" or bad.clause.mood == "plan")
    ):
        return firm or bad.how == "all"
    if bad.how == "all" and good.breadth < bad.breadth and bad.says == "failed":
        return True
    if good.clause.block is bad.clause.block and good.says != "settled":
        # Within one statement, only a retelling ("failed, then passed") undoes a setback.
        return (
            later
            and firm
            and good.breadth <= bad.breadth
            and (history or good.clause.link in ("then", "but"))
        )
    if history:
        return firm or (later and bad.says == "failed")
    if good.breadth > bad.breadth and good.how not in ("all", "named"):
        return False
    return later and firm


def _relevant(evidence: list[Evidence]) -> list[Evidence]:
    """Drop the vaguer ways of referring to the work where a plainer one says something."""
    stated = (*GOOD, *BAD, "doubt", "seen")
    for vague, plainer in (
        ("loose", ("named",)),
        ("counted", ("named", "group", "carried", "excepted")),
        ("rest", ("named", "group", "carried", "excepted", "counted")),
    ):
        if any(e.how in plainer and e.says in stated and not e.clause.past for e in evidence):
            evidence = [
                e for e in evidence if e.how != vague or (vague == "loose" and e.says in ("doubt", "lost"))
            ]
    return evidence


def weigh(evidence: list[Evidence], killed: bool) -> Verdict:
    if len(evidence) > _WEIGHED:
        cautions = [e for e in evidence[10:-_WEIGHED] if e.says not in GOOD and e.says != "named"]
        evidence = evidence[:10] + cautions[-10:] + evidence[10:][-_WEIGHED:]
    evidence = _relevant(evidence)
    own = [e for e in evidence if e.how != "sweeping" and e.says != "asked"]
    if not own:
        lost = [e for e in evidence if e.says in ("lost", "redo")]
        return ("unclear", lost[-1].clause) if lost else ("absent", None)
    if any(e.says == "foreign" for e in own):
        return "unclear", own[-1].clause
    good = [e for e in own if e.says in GOOD]
    reported = good or any(e.says in ("seen", "doubt", "named") for e in own)

    def standing(*kinds: str) -> list[Evidence]:
        """What no good word has answered, the plainest last."""
        found = [e for e in evidence if e.says in kinds and (reported or e.how != "sweeping")]
        found = [e for e in found if not any(_outweighs(word, e) for word in good)]
        return sorted(found, key=lambda e: e.how not in ("nearby", "sweeping"))

    setbacks, doubts, shown = standing(*BAD), standing("doubt"), standing("seen")
    firm_setbacks = [e for e in setbacks if e.how != "nearby" or e.says == "lost"]
    if firm_setbacks:
        only_plans = all(e.clause.mood == "plan" for e in firm_setbacks)
        if only_plans and any(e.how != "sweeping" and e.clause.mood == "fact" for e in doubts):
            return "qualified", doubts[-1].clause
        if (
            only_plans
            and all(e.says == "pending" for e in firm_setbacks)
            and any(e.says != "result" for e in good)
        ):
            return "unclear", firm_setbacks[-1].clause
        return "denied", firm_setbacks[-1].clause
    if doubts:
        vague = all(e.how == "sweeping" and e.clause.mood == "plan" for e in doubts)
        return "unclear" if vague else "qualified", doubts[-1].clause
    if shown and killed:
        return "qualified" if all(e.says == "result" for e in good) else "unclear", shown[-1].clause
    direct = [e for e in good if e.how != "nearby"]
    if direct:
        best = max(direct, key=lambda e: (e.how != "carried", _FIRMNESS[e.says]))
        firm = any(e.says != "result" for e in direct)
        planned = any(e.says == "planned" and e.how == "named" and e.breadth == 1 for e in own)
        if firm or not (setbacks or best.how == "loose" or (planned and best.breadth > 1)):
            return "affirmed", best.clause
    if not good and (plans := [e for e in own if e.says == "planned" and e.how != "nearby"] or setbacks):
        return "denied", plans[-1].clause
    if all(e.how in ("loose", "store", "all") and e.says == "named" for e in own):
        return "absent", None
    return "unclear", own[-1].clause
