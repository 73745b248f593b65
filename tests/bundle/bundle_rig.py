"""Bundles to test with. They are made from the kept run, so that few tests need a trial."""

import hashlib
import json
import shutil
import zipfile
from pathlib import Path

from pytest_compaction.cli import main

KEPT = Path(__file__).parent.parent / "stored" / "format-1"


def command(capsys, *words):
    status = main([str(word) for word in words])
    captured = capsys.readouterr()
    return status, captured.out + captured.err


def copy_run(folder, change=lambda record: None):
    """The kept run: one failing and one passing trial. `change` edits each record in place."""
    shutil.copytree(KEPT / "run", folder)
    for path in (folder / "trials").iterdir():
        record = json.loads(path.read_text())
        change(record)
        path.write_text(json.dumps(record))
    return folder


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


def edit(files, name, change):
    data = json.loads(files[name])
    change(data)
    files[name] = json.dumps(data).encode()


def seal(files):
    """Give every file a checksum that fits, as someone would who hides an edit."""
    sums = {name: hashlib.sha256(data).hexdigest() for name, data in files.items() if name != "manifest.json"}
    edit(files, "manifest.json", lambda manifest: manifest.update(files=sums))


def failing(files):
    return f"trials/{json.loads(files['manifest.json'])['trials'][0]}.json"
