"""Says why a settings file is not JSON, where the parser's own words would not."""

from json import JSONDecodeError


def fault(error: JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if after.startswith(("//", "/*", "#")):
        return "it allows no comments"
    if before.endswith(",") and after.startswith(("}", "]")):
        return f"it allows no comma before {after[0]}"
    return error.msg
