"""The wire format in both directions: two lengths, a JSON object, then raw bytes.

A request has an `op` and an `id`, which its one reply repeats, with `error` if it failed. A frame with
an `event` in place of an `id` is the supervisor's own news.
"""

from __future__ import annotations

import json
import struct
from collections.abc import Iterator
from typing import Any

Message = dict[str, Any]

_LENGTHS = struct.Struct("!II")


def encode(message: Message, data: bytes = b"") -> bytes:
    head = json.dumps(message).encode()
    return _LENGTHS.pack(len(head), len(data)) + head + data


class Decoder:
    """Collects bytes, and gives whole messages."""

    def __init__(self, limit: float = float("inf")) -> None:
        self._limit = limit
        self._buffer = bytearray()

    def feed(self, chunk: bytes) -> Iterator[tuple[Message, bytes]]:
        """The frames that `chunk` completes."""
        buffer = self._buffer
        buffer += chunk
        while len(buffer) >= _LENGTHS.size:
            head_size, data_size = _LENGTHS.unpack_from(buffer)
            middle = _LENGTHS.size + head_size
            end = middle + data_size
            if end > self._limit:
                raise ValueError(f"a frame of {end} bytes is too long")
            if len(buffer) < end:
                return
            frame = json.loads(buffer[_LENGTHS.size : middle]), bytes(buffer[middle:end])
            del buffer[:end]
            yield frame


def to_bytes(text: str) -> bytes:
    """UTF-8 that gives back the raw bytes of a decoded argument, and accepts any text from a model."""
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-8", "replace")


def to_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")
