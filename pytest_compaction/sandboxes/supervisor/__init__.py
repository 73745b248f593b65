"""The program that lives inside a sandbox and owns the trial's processes and folder.

The harness sends it as source, so a sandbox needs only bash and Python 3.9 or later. Its modules
therefore import nothing but the standard library and, relatively, those before them in `MODULES`.
"""

MODULES = ("frames", "loop", "folder", "family", "command", "stubs", "streams", "main")
