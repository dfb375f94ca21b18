"""Migrating a project from the command line."""

from tests.support.command import cskill

INDEX = "skills/demo/src/index.mjs"


def migrate(root, *arguments, **options):
    return cskill("migrate", "--to", "main", "--format", "json", *arguments, cwd=root, **options).json


def migrated(root, *arguments):
    """A second run changes nothing, and forgets nothing."""
    report, again = migrate(root, *arguments), migrate(root, *arguments)
    assert (again["changed"], places(again)) == ([], places(report))
    return report


def places(report):
    return sorted({f"{it['path']}:{it['line']}" for it in report["manual"]})


def result(root, runtime, name="demo", **options):
    run = cskill("run", name, "hi", "--runtime", runtime, "--format", "json", cwd=root, **options).json
    assert run["ok"], run
    return run["result"]
