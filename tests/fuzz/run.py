"""Fuzzes the parsers with atheris: `make fuzz`, or `make fuzz ARGS="module 600"` for one, in seconds."""

import subprocess
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["cskill"]):
    from tests.fuzz.targets import TARGETS


def fuzz(name, seconds):
    targets = {target.__name__: target for target in TARGETS}
    target = targets.get(name) or sys.exit(f"There is no target {name}. Choose from {', '.join(targets)}.")
    scratch = Path(tempfile.mkdtemp(prefix=f"cskill-fuzz-{name}-"))
    words = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in TARGETS[target])
    (scratch / "words").write_text("".join(f'"{word}"\n' for word in words))
    (scratch / "corpus").mkdir()
    for number, sample in enumerate(sorted(Path("fixtures/demo").rglob("*.*"))):
        if sample.is_file():
            (scratch / "corpus" / str(number)).write_bytes(sample.read_bytes())
    options = [f"-dict={scratch}/words", f"-artifact_prefix={scratch}/", f"-max_total_time={seconds}"]
    atheris.Setup([sys.argv[0], *options, "-timeout=10", "-max_len=2000", str(scratch / "corpus")], target)
    atheris.Fuzz()


if __name__ == "__main__":
    if len(sys.argv) > 1:
        fuzz(sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else 60)
    else:
        sys.exit(max(subprocess.call([sys.executable, "-m", "tests.fuzz.run", t.__name__]) for t in TARGETS))
