"""The two ways in which things go wrong that are not an agent's fault. Both print without a traceback."""


class InputError(Exception):
    """Something that the user gave us is wrong. The message names the file, the place and the cause."""


class HarnessError(Exception):
    """The harness, the sandbox or the API broke. The trial ends as `error` and moves no rate."""
