import time
from functools import partial

import pytest
from needs import need_sandbox

from pytest_compaction.sandboxes import NAMES, local, open_sandbox


@pytest.fixture(params=[*NAMES, "local-ps"])
def kind(request):
    """Every sandbox, and `local` again as it works on macOS: with ps, and without adopting orphans."""
    need_sandbox(request.param.removesuffix("-ps"))
    return request.param


@pytest.fixture
def reopen(kind):
    opened = []
    create = partial(local.create, use_ps=True) if kind == "local-ps" else partial(open_sandbox, kind)

    def reopen(*programs):
        opened.append(create(programs=programs))
        return opened[-1]

    yield reopen
    for sandbox in opened:
        sandbox.close()


@pytest.fixture
def sandbox(reopen):
    return reopen()


@pytest.fixture
def eventually():
    def eventually(check):
        deadline = time.monotonic() + 20
        while not (result := check()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.01)
        return result

    return eventually
