"""Usage: hook.py STATE_DIR NAME[,NAME] < EVENT, or hook.py STATE_DIR state get|set|set-if-absent|list ...

Python compiles this file on every call and caches the others, so it stays small.
"""

import sys

if __name__ == "__main__":
    # The folder becomes a package whatever its name, and stays off the search path.
    package = sys.modules["hooks"] = type(sys)("hooks")
    package.__path__ = [__file__.rpartition("/")[0] or "."]
    sys.exit(__import__("hooks.main").main.main(sys.argv[1:]))
