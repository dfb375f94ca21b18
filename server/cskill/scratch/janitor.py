"""Removes a scratch folder once its standard input ends: `python janitor.py FOLDER`.

This is a process of its own so that it still acts when cskill has been killed. It imports nothing of cskill.
"""

import os
import stat
import sys
import time

PREFIX = "cskill-scratch-"
KEPT_PREFIX = "cskill-kept-"


def remove(path: str) -> None:
    """Whatever is there, read-only or not. It follows no link."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return
    is_link = stat.S_ISLNK(status.st_mode) or bool(getattr(status, "st_reparse_tag", 0))
    if stat.S_ISDIR(status.st_mode) and not is_link:
        if status.st_mode & stat.S_IRWXU != stat.S_IRWXU:
            os.chmod(path, stat.S_IRWXU)
        for name in os.listdir(path):
            remove(os.path.join(path, name))
        os.rmdir(path)
        return
    if os.name == "nt" and not is_link:
        os.chmod(path, stat.S_IWRITE)
    os.unlink(path)


def claim(folder: str) -> int:
    """Marks a folder as in use for as long as the handle is open. Raises `OSError` if it is in use."""
    if sys.platform == "win32":
        # Windows deletes this file once it is closed, even if its process is killed.
        return os.open(os.path.join(folder, "in-use"), os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
    import fcntl

    handle = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(handle)
        raise
    return handle


def sweep(temporary: str) -> None:
    """Removes the folders whose janitor was killed too. A folder is claimed before it gets any content."""
    user = os.getuid() if hasattr(os, "getuid") else 0
    for name in os.listdir(temporary):
        path = os.path.join(temporary, name)
        try:
            if name.startswith(PREFIX) and os.lstat(path).st_uid == user and os.listdir(path):
                os.close(claim(path))
                remove(path)
        except OSError:
            continue


def main() -> None:
    folder = sys.argv[1]
    os.read(0, 1)
    # A skill's process may outlive cskill for a moment, and write again.
    for _ in range(50):
        if not os.path.lexists(folder):
            return
        time.sleep(0.1)
        try:
            remove(folder)
        except OSError:
            continue
        time.sleep(0.3)


if __name__ == "__main__":
    main()
