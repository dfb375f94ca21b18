"""A workspace with one spec-only skill, and the replies that a model might give for it."""

import os

from cskill.changes.consent import Consent
from cskill.codegen.generation import generate_skill
from cskill.codegen.request import GenerateRequest
from cskill.llm.configuration import configured_model
from cskill.settings.user import UserSettings
from cskill.skills.model import Skill
from tests.support.command import cskill
from tests.support.model_server import ModelServer
from tests.support.workspaces import read_tree, skill_files, write_files

SPEC = "Return the prompt in capitals.\n"
NEW_SPEC = "Return the prompt in capitals, trimmed.\n"
EXAMPLES = '[[example]]\nname = "shouts"\nprompt = "hi"\nresult = "HI"\n'
GOOD = "export const action = ({ promptText }) => promptText.toUpperCase();\n"
NEW = "export const action = ({ promptText }) => promptText.trim().toUpperCase();\n"
WRONG = "export const action = ({ promptText }) => promptText.toLowerCase();\n"
MINE = GOOD + "// My own work.\n"
HELPER = "export function loud(text) { return text.toUpperCase(); }\n"
USES_HELPER = "import { loud } from './loud.mjs';\nexport const action = (args) => loud(args.promptText);\n"
TWO_MODULES = {
    "specs/index.mjs.md": "Return `loud` of the prompt.\n\n## Dependencies\n- loud.mjs - loud : shouts\n",
    "specs/loud.mjs.md": "## Main Functions\n- loud (text): gives the text in capitals\n",
}


def fenced(code):
    return f"Here it is:\n\n```\n{code}```\n"


def target_of(request):
    return request.prompt.rpartition("The specification of ")[2].partition(":")[0]


def by_target(replies):
    """A step that answers each module from its own list of code, whose last item repeats."""
    queues = {target: [code] if isinstance(code, str) else list(code) for target, code in replies.items()}

    def reply(request):
        queue = queues[target_of(request)]
        return fenced(queue.pop(0) if len(queue) > 1 else queue[0])

    return reply


class Project:
    def __init__(self, root):
        self.root = root
        self.folder = root / "skills/shout"
        self.skill = Skill(str(self.folder))
        self.requests = []
        write_files(root, skill_files("shout", None, {"specs/index.mjs.md": SPEC, "examples.toml": EXAMPLES}))

    def write(self, files):
        write_files(self.folder, files)

    def read(self, name="src/index.mjs"):
        return (self.folder / name).read_bytes().decode()

    def state(self):
        """Every file's bytes, and every folder."""
        return read_tree(self.root), sorted(path for path in self.root.rglob("*") if path.is_dir())

    def age(self, name, seconds):
        moment = (self.folder / name).stat().st_mtime - seconds
        os.utime(self.folder / name, (moment, moment))

    def command(self, *arguments, replies=(), env=None):
        """`cskill generate`, with no model unless there are replies."""
        with ModelServer(*replies) as server:
            self.requests = server.requests
            model = server.env() if replies else {}
            return cskill("generate", *arguments, cwd=self.root, env={**model, **(env or {})})

    async def generate(self, *replies, force=False, agreed=None, **fields):
        """The same in this process, which is quicker."""
        with ModelServer(*replies) as server:
            self.requests = server.requests
            user = UserSettings(environment={**os.environ, **(server.env() if replies else {})})
            request = GenerateRequest(self.skill, Consent(force, agreed), **fields)
            return await generate_skill(request, user=user, model=configured_model(user))

    async def make_stale(self):
        """Generated code, whose spec has changed since."""
        assert (await self.generate(GOOD, run_examples=False)).ok
        self.write({"specs/index.mjs.md": NEW_SPEC})
