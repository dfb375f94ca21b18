from tests.support.command import cskill
from tests.support.workspaces import skill_files, write_files


def test_a_pattern_that_backtracks_for_ever_fails_its_example(tmp_path):
    examples = f"[[example]]\nname = 'a'\nprompt = '{'a' * 80}!'\nmatches = '^(A|AA)+$'\n"
    done = cskill("test", cwd=write_files(tmp_path, skill_files(files={"examples.toml": examples})))
    assert done.code == 1 and "takes too long" in done.stdout
