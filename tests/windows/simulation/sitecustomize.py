"""Makes a Python on POSIX lack what Python on Windows lacks. Worker processes load this too."""

import multiprocessing
import os
import signal
import socket
import sys
import time
import types
import warnings

import filelock  # noqa: F401  Its POSIX lock stands in for its Windows one.

MISSING = {
    os: "fork forkpty killpg getuid geteuid getgid getegid getpgid setsid chown fchown fchmod mkfifo "
    "sched_getaffinity register_at_fork O_NOFOLLOW O_NONBLOCK O_DIRECTORY O_CLOEXEC",
    signal: "SIGKILL SIGALRM SIGHUP SIGQUIT SIGPIPE SIGCHLD SIGSTOP SIGCONT SIGUSR1 SIGUSR2 setitimer "
    "getitimer alarm pthread_kill ITIMER_REAL",
    socket: "AF_UNIX",
    time: "tzset",
}
for module, names in MISSING.items():
    for name in names.split():
        vars(module).pop(name, None)
sys.modules.update(dict.fromkeys(["fcntl", "termios", "pwd", "grp", "resource", "pty", "tty", "readline"]))
multiprocessing.set_start_method("spawn")
warnings.filterwarnings("error", category=EncodingWarning, module="pytest_compaction")
REAL = sys.platform


class Sys(types.ModuleType):
    @property
    def platform(self):
        """Only for our code and pytest's user id: the rest would go on to load Windows's own modules."""
        caller = sys._getframe(1).f_globals.get("__name__", "")
        return "win32" if caller.startswith(("pytest_compaction", "_pytest.compat")) else REAL


sys.__class__ = Sys
