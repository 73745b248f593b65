import time

import pytest

from pytest_compaction.sandboxes import NAMES, local, open_sandbox


@pytest.fixture(params=[*NAMES, "local-ps"])
def kind(request):
    """Every sandbox, and `local` again as it works on macOS: with ps, and without adopting orphans."""
    return request.param


@pytest.fixture
def reopen(kind):
    opened = []

    def reopen():
        opened.append(local.create(use_ps=True) if kind == "local-ps" else open_sandbox(kind))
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
