"""Has the summary say how well each result is known."""

from .call import HookCall


def act(call: HookCall) -> str:
    call.say(
        "In the summary, mark each result as verified on disk, only observed, or inherited. "
        "A result is verified on disk only if it was read back from where it is stored. "
        "It is only observed if a command merely printed it. "
        "It is inherited if it comes from an earlier summary and has not been checked since."
    )
    return "asked the summariser to mark how each result is known"
