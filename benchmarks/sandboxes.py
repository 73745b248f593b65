"""What a sandbox adds to a trial: open it, run one command, close it. Docker is set beside a bare container.

python benchmarks/sandboxes.py [--rounds N] [--image NAME]
"""

import argparse
import statistics
import time
from contextlib import closing
from functools import partial

from pytest_compaction import sandboxes
from pytest_compaction.sandboxes.engine import DEFAULT_IMAGE, Engine, address

PINGS = """
import socket, statistics, sys, time
peer = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
times = []
for _ in range(300):
    began = time.perf_counter()
    peer.send(b"x")
    assert peer.recv(1) == b"x"
    times.append(time.perf_counter() - began)
print(statistics.median(times))
"""


def trial(name, image):
    with closing(sandboxes.open_sandbox(name, image=image)) as sandbox:
        assert sandbox.run("echo hello", timeout=60).output == "hello\n"


def bare(engine, image):
    """With no network, since setting one up would slow this side only."""
    with closing(engine.client()) as api:
        settings = api.create_host_config(network_mode="none")
        container = api.create_container(image, ["sleep", "60"], network_disabled=True, host_config=settings)
        try:
            api.start(container)
            assert api.exec_start(api.exec_create(container, ["bash", "-c", "echo hello"])) == b"hello\n"
        finally:
            api.remove_container(container, force=True)


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def echo(connection):
    while data := connection.recv(1):
        connection.sendall(data)


def when_open(name, image):
    """The median seconds of one more command, and of a round trip through the relay."""
    with closing(sandboxes.open_sandbox(name, image=image)) as sandbox:
        command = statistics.median(seconds(lambda: sandbox.run(":", timeout=60)) for _ in range(100))
        pings = sandbox.run(f"python3 - {sandbox.listen(echo)}", stdin=PINGS.encode(), timeout=60)
        return command, float(pings.output)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--image", default=DEFAULT_IMAGE)
    arguments = parser.parse_args()
    jobs = {}
    for name in sandboxes.NAMES:
        if problem := sandboxes.problem(name, arguments.image):
            print(f"{name}: not measured. {problem}")
        else:
            jobs[name] = partial(trial, name, arguments.image)
    if "docker" in jobs:
        jobs["bare docker"] = partial(bare, Engine(address()), arguments.image)
    # Taking turns spreads the machine's other load evenly.
    rounds = [{name: seconds(job) for name, job in jobs.items()} for _ in range(arguments.rounds)]
    medians = {name: statistics.median(each[name] for each in rounds) for name in jobs}
    print(f"Medians in ms, of {arguments.rounds} trials\n{'':12}{'trial':>9}{'command':>9}{'relay':>9}")
    for name, median in medians.items():
        figures = [median, *(when_open(name, arguments.image) if name in sandboxes.NAMES else ())]
        print(f"{name:12}" + "".join(f"{figure * 1000:9.1f}" for figure in figures))
    if "docker" in jobs:
        print(f"docker / bare docker: {medians['docker'] / medians['bare docker']:.2f} (target: at most 1.5)")


if __name__ == "__main__":
    main()
