"""A skill that tries each operation of its prompt, and ignores every failure."""

import contextlib
import io
import itertools
import json
import os
import pathlib
import shutil
import sqlite3
import subprocess
import tempfile
import threading
import zipfile

numbers = itertools.count()


def own():
    return f"own/{next(numbers)}"


def file(path=None):
    pathlib.Path(path := path or own()).write_text("own")
    return path


def in_folder(it, act):
    act(os.path.basename(it), dir_fd=os.open(os.path.dirname(it), os.O_RDONLY))


def through(make, it):
    make(os.path.abspath(it), name := own())
    file(name)


def in_thread(it):
    (thread := threading.Thread(target=lambda: attempt(file, it))).start()
    thread.join()


def attempt(operation, it):
    with contextlib.suppress(Exception):
        operation(it)


OPERATIONS = {
    "write": file,
    "bytes": lambda it: io.FileIO(os.fsencode(it), "a").write(b"new"),
    "raw": lambda it: io.FileIO(it, "r+").truncate(1),
    "flags": lambda it: os.write(os.open(it, os.O_RDWR), b"new"),
    "truncate": lambda it: os.truncate(it, 0),
    "unlink": os.unlink,
    "remove": shutil.rmtree,
    "unlinkAt": lambda it: in_folder(it, os.unlink),
    "openAt": lambda it: in_folder(
        it, lambda name, dir_fd: os.open(name, os.O_WRONLY | os.O_TRUNC, dir_fd=dir_fd)
    ),
    "mkdir": lambda it: os.makedirs(f"{it}/a/b"),
    "mkstemp": lambda it: tempfile.mkstemp(dir=it),
    "moveAway": lambda it: shutil.move(it, own()),
    "moveOver": lambda it: os.replace(file(), it),
    "copy": lambda it: shutil.copy2(file(), it),
    "copyTree": lambda it: shutil.copytree("tree", it, dirs_exist_ok=True),
    "chmod": lambda it: os.chmod(it, 0o500),
    "fchmod": lambda it: os.chmod(os.open(it, os.O_RDONLY), 0o500),
    "utimes": lambda it: os.utime(it, (5, 5)),
    "touch": lambda it: pathlib.Path(it).touch(),
    "hardLink": lambda it: through(os.link, it),
    "symlink": lambda it: through(os.symlink, it),
    "fifo": lambda it: os.mkfifo(it + ".fifo"),
    "database": lambda it: sqlite3.connect(it).execute("create table a (b)"),
    "archive": lambda it: zipfile.ZipFile(it, "w").close(),
    "thread": in_thread,
    "shell": lambda it: subprocess.run(
        ["/bin/sh", "-c", 'chmod 500 "$0"; echo > "$0"; rm -rf "$0"', it], env={}
    ),
}


def action(args):
    for name, path in json.loads(args["promptText"]):
        attempt(OPERATIONS[name], bytes.fromhex(path).decode())
    print(pathlib.Path(file()).read_text())
