"""A container for each trial. The supervisor is its first process, and the attached input its lifeline."""

import socket
import struct
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import cache
from typing import Any

from docker.errors import APIError, ImageNotFound
from docker.types import LogConfig, Mount

from pytest_compaction.base.errors import HarnessError
from pytest_compaction.sandboxes.base import Program, Sandbox
from pytest_compaction.sandboxes.confined import HOSTNAME, ROOT, SCRATCH_BYTES, WORKSPACE, Site
from pytest_compaction.sandboxes.connection import PYTHON_ARGUMENTS
from pytest_compaction.sandboxes.engine import AGENTS, DEFAULT_IMAGE, Engine, address, explained

MEMORY_BYTES = 2 * 2**30
MAX_PROCESSES = 512
"""Threads count."""
LABEL = "pytest-compaction.trial"
"""Its value is the workspace on the host."""

_HEADER = struct.Struct("!B3xI")
_STANDARD_OUTPUT = 1


class _Container:
    def __init__(self, engine: Engine, image: str, site: Site) -> None:
        self._engine = engine
        self._unread = bytearray()
        self._errors = b""
        self._socket: socket.socket | None = None
        with explained(f"Docker cannot start the image {image}"), closing(engine.client()) as api:
            mounts = [Mount(to, str(path), "bind", read_only=True) for to, path in site.read_only.items()]
            # runc gives a tmpfs the mode of the folder that it covers, so only its owner can write.
            scratch = f"rw,exec,nosuid,nodev,uid={site.uid},gid={site.gid},size={SCRATCH_BYTES}"
            # An image's /root is closed to the sandbox's user, and a program may be installed there.
            opened = ["/root"] * any(to.startswith("/root/") for to in site.read_only)
            limits = api.create_host_config(
                auto_remove=True,
                cap_drop=["ALL"],
                security_opt=["no-new-privileges"],
                network_mode="none",
                ipc_mode="private",
                read_only=True,
                init=False,
                mem_limit=MEMORY_BYTES,
                memswap_limit=MEMORY_BYTES,
                pids_limit=MAX_PROCESSES,
                tmpfs=dict.fromkeys([ROOT, "/tmp", *opened], scratch),
                mounts=[Mount(WORKSPACE, str(site.workspace), "bind"), *mounts],
                log_config=LogConfig(type="none"),
            )
            try:
                self._id = api.create_container(
                    image,
                    entrypoint=["python3", *PYTHON_ARGUMENTS],
                    user=f"{site.uid}:{site.gid}",
                    hostname=HOSTNAME,
                    working_dir="/",
                    stdin_open=True,  # Not detached, so the input closes when we go.
                    network_disabled=True,
                    healthcheck={"test": ["NONE"]},
                    labels={LABEL: str(site.workspace)},
                    host_config=limits,
                    use_config_proxy=False,
                )["Id"]
            except ImageNotFound:
                tag = "" if image == DEFAULT_IMAGE else f" --tag {image}"
                raise HarnessError(
                    f"There is no Docker image {image}. Build it: `pytest-compaction image{tag}`."
                ) from None
            try:
                streams = dict.fromkeys(("stdin", "stdout", "stderr", "stream"), 1)
                attached: Any = api.attach_socket(self._id, streams)
                # The SDK would keep its descriptor until garbage collection, and a fork would inherit that.
                with closing(attached._response):
                    self._socket = socket.socket(fileno=attached._sock.detach())
                self._socket.setblocking(True)
                api.start(self._id)
            except BaseException:
                self.close_pipes()
                self.end(force=True)
                raise

    def send(self, data: bytes) -> None:
        assert self._socket
        self._socket.sendall(data)

    def receive(self) -> bytes:
        while header := self._take(_HEADER.size):
            stream, size = _HEADER.unpack(header)
            data = self._take(size)
            if stream != _STANDARD_OUTPUT:
                self._errors = (self._errors + data)[-4000:]
            elif data:
                return data
        return b""

    def _take(self, size: int) -> bytes:
        assert self._socket
        while len(self._unread) < size:
            if not (chunk := self._socket.recv(262144)):
                return b""
            self._unread += chunk
        taken = bytes(self._unread[:size])
        del self._unread[:size]
        return taken

    def hang_up(self) -> None:
        assert self._socket
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)

    def last_words(self) -> str:
        return self._errors.decode(errors="replace").strip().rpartition("\n")[2]

    def end(self, *, force: bool) -> None:
        # An error from the API means that the container is removing itself, or has.
        with explained("Docker cannot remove a trial's container"), closing(self._engine.client()) as api:
            if force:
                with suppress(APIError):
                    api.remove_container(self._id, v=True, force=True)
            with suppress(APIError):
                api.wait(self._id, timeout=60, condition="removed")

    def close_pipes(self) -> None:
        if self._socket:
            self._socket.close()


@cache
def _fit_engine(host: str) -> Engine:
    engine = Engine(host)
    if engine.remaps_users:
        raise HarnessError(
            "This Docker engine is rootless or remaps users, so a trial's files would not be yours. "
            "Use the bwrap sandbox, or an engine that runs as root."
        )
    if not engine.can_limit:
        raise HarnessError(
            "This Docker engine cannot limit memory and processes. "
            "Enable the memory and pids cgroups, or use the bwrap sandbox."
        )
    # A harness killed between creating a container and starting it leaves one that never removes itself.
    with suppress(OSError), closing(engine.client()) as api:
        api.prune_containers({"label": LABEL, "until": "1h"})  # type: ignore[no-untyped-call]
    return engine


def create(*, programs: Sequence[Program] = (), image: str | None = None) -> Sandbox:
    engine = _fit_engine(address())
    with explained("The docker sandbox cannot start"):
        foreign = [each for each in programs if not engine.can_run(each.runtime or each.path)]
        built_in = {each: f"{AGENTS}/bin/{each.name}" for each in foreign}
        site = Site([each for each in programs if each not in built_in])
        try:
            return site.open(
                "docker", lambda site: _Container(engine, image or DEFAULT_IMAGE, site), built_in
            )
        except HarnessError as error:
            if "bind source path" in str(error) or "ounts denied" in str(error):
                advice = "Share that folder with the engine, or set TMPDIR to one that is shared."
            elif "python3" in str(error) or "supervisor" in str(error):
                advice = "An image needs bash and Python 3.9 or later: see `pytest-compaction image --base`."
            else:
                raise
            raise HarnessError(f"{error} {advice}") from error


def versions(image: str | None) -> dict[str, str]:
    engine = _fit_engine(address())
    with explained("Docker cannot describe the image"), closing(engine.client()) as api:
        id = api.inspect_image(image or DEFAULT_IMAGE)["Id"]  # type: ignore[no-untyped-call]
    return {"docker": engine.release, "image": id.removeprefix("sha256:")[:12]}
