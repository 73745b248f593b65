"""Runs a user's coroutines from the harness, which is not async."""

import asyncio
import atexit
import threading
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any

_thread = threading.local()


def lasting_loop() -> asyncio.AbstractEventLoop:
    """This thread's loop for all trials, since an async client's connections are bound to one."""
    if not hasattr(_thread, "loop"):
        _thread.loop = asyncio.new_event_loop()
        atexit.register(_thread.loop.close)
    loop: asyncio.AbstractEventLoop = _thread.loop
    return loop


def wait_for(coroutine: Coroutine[Any, Any, Any], loop: asyncio.AbstractEventLoop) -> Any:
    """Run it on `loop`, unless the caller is itself holding up a loop."""
    if _inside_a_loop():
        pool = ThreadPoolExecutor(1)
        try:
            return pool.submit(asyncio.run, coroutine).result()
        finally:
            pool.shutdown(wait=False)
    if loop.is_running():
        return asyncio.run_coroutine_threadsafe(coroutine, loop).result()
    task = loop.create_task(coroutine)
    try:
        return loop.run_until_complete(task)
    finally:
        task.cancel()  # After a timeout, it must not carry on in the next trial.


def _inside_a_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
