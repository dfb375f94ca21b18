"""Whether the text says that a file is there, or shows an illustration, a placeholder or an output."""

import os
import re
from functools import cached_property
from itertools import takewhile

from cskill.agent_skills.manual import Manual, Reference
from cskill.agent_skills.pages import passages_of
from cskill.agent_skills.runners import SCRIPT_SUFFIXES
from cskill.base.lazy_pattern import lazy_pattern
from cskill.files.snapshot import Snapshot
from cskill.skills.model import Skill

MADE_UP_NAME = lazy_pattern(
    r"(?i)(?:^|[/_-])(?:foo|bar|baz|my|your|example|some|xx+|name|script|file|path|url|link)(?:[._/-]|$)"
)
_STANDS_FOR_MANY = lazy_pattern(
    r"(?<![A-Z])(?:N+|X+|YYYY\w*|TOPIC|NAME|LANG(?:UAGE)?|FRAMEWORK|TYPE|SLUG|ID|DATE"
    r"|PROVIDER|PLATFORM|DOMAIN|CATEGORY|SERVICE|REGION|STACK)(?![A-Za-z])|#"
    r"|(?<![a-z])(?:nn+|yyyy\w*)(?![a-z])"
)
_FOR_A_NUMBER = r"[_-]?(?:0?[A-Za-z]|NN+|nn+|XX+|xx+|num|#+|\d+\.\.\d+)"
_MAKES = (
    r"(?:creat|writ|sav|generat|stor|plac|cach|produc|updat)(?:e[sd]?|ing|ten)|add|put|outputs?|emits?|into"
    r"|append\w*|persist\w*|(?:logs?|logged|records?|recorded|exports?|copy|move|download|render)"
    r" (?:\w+ ){0,3}(?:to|in|as)"
)
_MADE_FILE = lazy_pattern(
    rf"(?i)\b(?:{_MAKES})\b(?: \w+){{0,3}}\W{{1,4}}(?:[^\s/]{{1,80}}/){{0,6}}([\w.-]+\.\w+)"
)
_ILLUSTRATES = lazy_pattern(
    r"(?i)\be\.g\.|\b(?:examples?|good|avoid)\W*:|/SKILL\.md|[`*] skill\b|\b(?:its|their) \W*$"
    r"|\b(?:for (?:example|instance)|such as|like|would|could|might"
    r"|if (?:it |one )?(?:exists?|present|available)|optional(?:ly)?|your|allowed"
    rf"|(?:user|project|repo\w*|skill)'s|{_MAKES}|delete|remove[sd]?|never|don't|do not|instead of)\b"
)
_DOUBTS = lazy_pattern(
    r"(?i)[^.]{0,80}\b(?:would|could|might|if (?:it )?(?:exists|present|available)|optional|planned"
    r"|future|TODO|TBD|coming soon|to be (?:added|created|written)|(?:is|are) (?:created|generated|written)"
    r"|not (?:yet|included|bundled|shipped)|does not exist|no longer"
    r"|(?:in|of|from) (?!this)(?:the )?\S+ skill)\b"
)
_POINTS = lazy_pattern(
    r"(?i)\b(?:see|read|refer to|consult|load|open|follow|check|run)\b|(?:reference|template)\W*:"
)
_LEADS_TO_SAMPLES = lazy_pattern(r"(?i).*\b(?:create|move|for example|such as|might|could|your)\b.*:\W*$")
_PROJECT_TOOLS = lazy_pattern(r"(?m)^\W*(?:docker|kubectl|helm|make|npm (?:run|test)|(?:python -m )?pytest) ")
_SAYS_BUNDLED = lazy_pattern(r"(?i)\b(?:bundled|included|provided|this skill's|ships? with)\b")
_INSTALLING = lazy_pattern(r"(?i)\b(?:install(?:ation|ing)?|contribut\w+|maint\w+|development)\b")
_UPKEEP = lazy_pattern(
    r"(?i)(?<![a-z])(?:validate|lint|sync|tests?|check|audit|release|build|install|evals?|ci)(?![a-z])"
)
_FOR_SKILLS = lazy_pattern(r"(?:\./)?_?(?:common|shared)/")
_TEST = lazy_pattern(r"(?:\[|\btest) +(?:! +)?-[defrsx] +\S*|\|\|[^|\n]{0,200}")
_TELLS_TO_MAKE = lazy_pattern(
    r"(?:^\W*(?:\d+\W+)?|[.:] )(?:Draft|Dump|Collect|Build|Capture|Document|Make|Initiali[sz]e|Extract"
    r"|Scaffold|Keep|Compile|Convert|Deliverables?)\b"
    r"(?: \w+){0,5}?(?<! from)(?<! with)(?<! using)(?<! per)(?<! see)\W{1,4}$"
)
_HEADS_OUTPUTS = lazy_pattern(
    r"(?i)\W*(?:dest(?:ination)?|outputs?|deliverables?|(?:cop|install|writ|sav)\w* (?:to|as|at)"
    r"|(?:output|target|destination|generated|created) (?:files?|paths?)|files (?:written|created|generated)"
    r"|.*\b(?:generates|creates|writes|produces)(?=:))\W*"
)
_LIST_ITEM = lazy_pattern(r"\s*[-*+] ")
_MOST_SCRIPTS = 40
_MOST_ROWS = 100
_MOST_OF_A_BLOCK = 3000
_MOST_SELF_MENTIONS = 7


class Claims:
    def __init__(self, snapshot: Snapshot, skill: Skill, manual: Manual) -> None:
        self._snapshot = snapshot
        self._skill = skill
        self._manual = manual
        self._outputs: dict[str, set[str]] = {}

    def is_placeholder(self, reference: Reference, *, has_likeness: bool) -> bool:
        """Also a name with letters where the bundled files have a number."""
        relative = reference.target.relative
        name = relative.rpartition("/")[2]
        if not has_likeness and (_STANDS_FOR_MANY.search(relative) or MADE_UP_NAME.search(name)):
            return True
        return any(pattern.fullmatch(name) for pattern in self._numbered_names)

    @cached_property
    def _numbered_names(self) -> list[re.Pattern[str]]:
        names = {tuple(re.split(r"[_-]?\d+", it.rpartition("/")[2])) for it in self._manual.bundle.files}
        return [re.compile(_FOR_A_NUMBER.join(map(re.escape, it))) for it in names if 1 < len(it) < 4]

    def is_output(self, reference: Reference) -> bool:
        """A command, a sentence or a bundled script makes a file of that name."""
        name = reference.target.relative.rpartition("/")[2]
        if name in self._manual.made:
            return True
        if reference.passage.form == "link" or reference.passage.role:
            return False
        if reference.page not in self._outputs:
            self._outputs[reference.page] = self._outputs_named_in(reference.page)
        if name in self._outputs[reference.page] or _HEADS_OUTPUTS.fullmatch(self._title(reference)):
            return True
        is_a_guide = reference.target.relative.startswith("reference")
        if not (reference.launch or is_a_guide) and _TELLS_TO_MAKE.search(self._before(reference)):
            return True
        is_data = not name.endswith((".md", *SCRIPT_SUFFIXES)) and reference.launch is None
        scripts = [it for it in self._manual.bundle.files if is_data and it.endswith(SCRIPT_SUFFIXES)]
        return any(
            name in (self._snapshot.text(self._skill.path(it)) or "") for it in scripts[:_MOST_SCRIPTS]
        )

    def _title(self, reference: Reference) -> str:
        """That of its column in a table, or the line that leads to the list whose item it starts."""
        lines, (number, start, *_) = self._snapshot.lines(reference.page), reference.span
        if re.fullmatch(r"\s*[-*+] \W*", lines.line(number)[:start]):
            return self._list_lead(reference)
        above = map(lines.line, range(number, max(number - _MOST_ROWS, -1), -1))
        rows = list(takewhile(lambda it: it.lstrip().startswith("|"), above))
        column = lines.line(number).count("|", 0, start)
        return "".join(rows[-1].split("|")[column : column + 1])[:200] if rows else ""

    def _outputs_named_in(self, page: str) -> set[str]:
        """In a sentence, or in a drawing of folders that does not start at the skill or at one of its own."""
        own = re.compile(rf"SKILL\.md|{re.escape(self._skill.name)}/|\b(?:scripts|references?)/")
        trees = (
            it.text for it in passages_of(self._snapshot, page) if "─ " in it.text and not own.search(it.text)
        )
        drawn = (name for tree in trees for name in re.findall(r"─ (\S+)", tree))
        return {*_MADE_FILE.findall(self._snapshot.lines(page).text), *drawn}

    def is_tested(self, reference: Reference) -> bool:
        """The command looks whether the file is there, or has another place to try."""
        name, number = os.path.basename(reference.target.path), reference.span.line
        lines, first = self._snapshot.lines(reference.page), max(number - 6, reference.passage.line)
        near = "\n".join(lines.line(at)[:1000] for at in range(first, min(number + 3, len(lines))))
        tests = _TEST.findall(near) if reference.passage.form == "block" else ()
        return any(name in it or re.search(r"""-\w +["']?\$\w+["']?$""", it) for it in tests)

    def is_illustration(self, reference: Reference) -> bool:
        passage, (number, start, _, end) = reference.passage, reference.span
        if passage.role:
            return False
        if self.teaches_skills:
            return True
        if passage.form in ("block", "source"):
            is_theirs = re.search(
                r"(?i)\byour\b|user's|project's|\bcreate\b", " ".join(self._above(reference)[:3])
            )
            return bool(is_theirs or _PROJECT_TOOLS.search(passage.text, 0, _MOST_OF_A_BLOCK))
        line = self._snapshot.lines(reference.page).line(number)
        if _ILLUSTRATES.search(line[max(start - 300, 0) : start]) or _DOUBTS.match(line, end):
            return True
        if _LIST_ITEM.match(line) and _LEADS_TO_SAMPLES.match(self._list_lead(reference)):
            return True
        # Other pages often describe other skills, so there the text must send the reader to the file.
        return reference.page != self._skill.descriptor_path and not self._sends_the_reader(reference)

    def is_about_installing(self, reference: Reference) -> bool:
        """Such steps are for a person who has the whole repository."""
        lines = self._snapshot.lines(reference.page)
        above = lines.text[: lines.offset(reference.span.line, 0)][-1500:]
        headings = " ".join(re.findall(r"(?m)^##+ .*", above)[-2:])
        return "git clone" in above[-400:] or _INSTALLING.search(headings) is not None

    def is_for_maintainers(self, reference: Reference) -> bool:
        """A command that starts at the repository's top may be meant for work on that repository."""
        if reference.passage.role:
            return False
        return (
            reference.page != self._skill.descriptor_path
            or bool(_UPKEEP.search(reference.written) and not _FOR_SKILLS.match(reference.written))
            or self._manual.says(r"(?i)\brepo(?:sitory)? root|\bthis repo")
        )

    def tells_to_read(self, reference: Reference) -> bool:
        return re.search(r"(?i)\b(?:read|load|follow)\b", self._before(reference)[-80:]) is not None

    def tells_to_see(self, reference: Reference) -> bool:
        """A whole sentence does, and not a remark that only gives a source."""
        return re.search(r"\b(?:See|Refer to|Consult)\b", self._before(reference)[-80:]) is not None

    def _sends_the_reader(self, reference: Reference) -> bool:
        return _POINTS.search(self._before(reference)) is not None

    def is_called_bundled(self, reference: Reference) -> bool:
        is_block = reference.passage.form == "block"
        return any(
            map(_SAYS_BUNDLED.search, self._above(reference)[:3] if is_block else [self._before(reference)])
        )

    @cached_property
    def teaches_skills(self) -> bool:
        """A skill about writing skills or plugins is full of the files of made-up ones."""
        text = self._snapshot.lines(self._skill.descriptor_path).text
        return (
            len(re.findall(r"(?<![/\w])SKILL\.md|(?:plugin|hooks)\.json|[Ff]ront ?matter", text))
            > _MOST_SELF_MENTIONS
        )

    def _before(self, reference: Reference) -> str:
        number, start, *_ = reference.span
        return self._snapshot.lines(reference.page).line(number)[max(start - 300, 0) : start]

    def _list_lead(self, reference: Reference) -> str:
        return next((it for it in self._above(reference) if it.strip() and not _LIST_ITEM.match(it)), "")

    def _above(self, reference: Reference) -> list[str]:
        """The lines before the passage, the nearest first."""
        lines, first = self._snapshot.lines(reference.page), reference.passage.line
        return [lines.line(at)[-300:] for at in reversed(range(max(first - 8, 0), first))]
