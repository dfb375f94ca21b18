"""A snapshot that is edited, trimmed and refreshed says what a new one says."""

import random

import pytest

from cskill.files import snapshot as snapshots
from cskill.files.snapshot import CONTENT, Snapshot
from tests.support.workspaces import write_files

FILES = ("a/1", "a/2", "a/b/3", "c/4", "c/d/e/5", "6")
FOLDERS = ("", "a", "a/b", "c", "c/d", "c/d/e")


def look(snapshot, root):
    """Through nested memos, of which only the outer one lasts."""

    def everything():
        texts = [snapshot.memo(name, lambda name=name: snapshot.text(str(root / name))) for name in FILES]
        folders = [str(root / name) for name in FOLDERS]
        return texts, snapshot.memo(
            "folders", lambda: [(snapshot.kind(it), dict(snapshot.names(it))) for it in folders]
        )

    return snapshot.memo("everything", everything, is_lasting=True)


@pytest.mark.parametrize("most_unbundled", [0, 200])
@pytest.mark.parametrize("seed", range(10))
def test_it_agrees_with_a_disk_that_has_the_same_changes(tmp_path, monkeypatch, seed, most_unbundled):
    monkeypatch.setattr(snapshots, "_MOST_UNBUNDLED", most_unbundled)
    choose, root = random.Random(seed), write_files(tmp_path / "real", {"a/1": "1", "a/b/3": "3"})
    on_disk, overlay, snapshot = {"a/1": "1", "a/b/3": "3"}, {}, Snapshot()
    for step in range(40):
        look(snapshot, root)
        if choose.random() < 0.5:
            snapshot.trim(0)
        name, text = choose.choice(FILES), str(step)
        match choose.choice(["write", "buffer", "buffer", "lift", "remove"]):
            case "write":
                on_disk[name] = text
                write_files(root, {name: text})
                snapshot.invalidate([str(root / choose.choice([name, name.partition("/")[0]]))])
            case "buffer":
                snapshot.set_buffer(str(root / name), text)
                overlay[name] = text
            case "lift" if overlay.get(name):
                snapshot.set_buffer(str(root / name), None)
                del overlay[name]
            case "remove":
                snapshot.remove(str(root / name))
                overlay[name] = None
        twin = tmp_path / str(step)
        write_files(twin, {name: text for name, text in (on_disk | overlay).items() if text})
        for name in on_disk:
            (twin / name).parent.mkdir(parents=True, exist_ok=True)
        assert look(snapshot, root) == look(Snapshot(), twin)


def test_trimming_frees_contents_and_keeps_what_lasts(tmp_path):
    snapshot = Snapshot()
    seen = look(snapshot, write_files(tmp_path, {"a/1": "1"}))
    snapshot.trim(len(FILES) + 1)
    assert snapshot.version("a/1") is not None
    snapshot.trim(len(FILES))
    assert snapshot.version("a/1") is None and not any(key[0] == CONTENT for key in snapshot.facts)
    assert snapshot.invalidate([str(tmp_path)]) == set() and look(snapshot, tmp_path) is seen
