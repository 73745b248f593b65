"""Serves a small model with llama.cpp, and has it summarise exit143. Further arguments go to pytest.

It needs `llama-server` on the PATH. The model cannot drive tools, so `fake:careful` inherits its summaries.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

from convert import convert

MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


def wait_for(url: str, server: subprocess.Popen[bytes]) -> None:
    while server.poll() is None:
        with suppress(OSError), urllib.request.urlopen(f"{url}/health"):
            return
        time.sleep(0.2)
    sys.exit("llama-server ended before it was ready")


def main() -> int:
    if not shutil.which("llama-server"):
        sys.exit("llama-server is not on the PATH. Install llama.cpp, from conda-forge or Homebrew.")
    name = MODEL.rpartition("/")[2]
    weights = Path(sys.prefix, f"{name}.gguf")
    if not weights.exists():
        convert(MODEL, weights.with_suffix(".part"))
        weights.with_suffix(".part").rename(weights)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--host", "127.0.0.1", "--port", str(port), "--ctx-size", "4096", "--parallel", "1"]
    server = subprocess.Popen(
        ["llama-server", "--model", weights, "--alias", name, "--log-disable", *options]
    )
    try:
        wait_for(url := f"http://127.0.0.1:{port}", server)
        command = [
            *(sys.executable, "-m", "pytest", "--scenario=exit143", "--scenario-lead-up=scripted"),
            *(f"--scenario-agent=openai:{name},max_tokens=400", "--scenario-successor=fake:careful"),
            *("--scenario-reader=rules", "--scenario-trials=5", "--scenario-seed=1", *sys.argv[1:]),
        ]
        return subprocess.call(
            command, env=os.environ | {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": ""}
        )
    finally:
        server.terminate()
        server.wait()


if __name__ == "__main__":
    sys.exit(main())
