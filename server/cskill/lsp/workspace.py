"""Everything that the analysis thread owns: the checked workspace, and what the client knows of it."""

from collections.abc import Callable

from lsprotocol import types

from cskill.base.diagnostics import Diagnostic
from cskill.check.live import LiveCheck
from cskill.files.watching.watched import WatchedSnapshot
from cskill.ide.lenses import find_lenses
from cskill.ide.model import Lens
from cskill.ide.overview import Overview, SkillSummary
from cskill.ide.run_marks import RunMarks
from cskill.lsp.client import Outbox
from cskill.lsp.convert import Converter
from cskill.lsp.documents import Document
from cskill.lsp.options import Abilities, EditorSettings
from cskill.lsp.publisher import Publisher
from cskill.lsp.uris import path_of

SKILLS_CHANGED = "cskill/skillsChanged"


class Workspace:
    def __init__(
        self, abilities: Abilities, settings: EditorSettings, outbox: Outbox, wake: Callable[[], None]
    ) -> None:
        self.abilities = abilities
        self.settings = settings
        self.snapshot = WatchedSnapshot(wake)
        self.live = LiveCheck(self.snapshot, settings.user, settings.runtime, is_trusted=abilities.is_trusted)
        self.marks = RunMarks(self.snapshot)
        self._documents: dict[str, Document] = {}
        self.convert = Converter(self.snapshot, self._documents, abilities)
        self.publisher = Publisher(self._diagnostics_in, self.convert, abilities, outbox)
        self.touched: set[str] = set()
        """Files to publish again, besides those that the checks have reached."""
        self.outbox = outbox
        self._overview = Overview(self.live)
        self._summaries_given: list[SkillSummary] | None = None
        self._lenses_given: dict[str, list[object]] = {}
        self._notes_given: set[str] = set()

    def close(self) -> None:
        self.live.close()
        self.snapshot.watcher.close()

    def configure(self, settings: EditorSettings) -> None:
        def for_checking(of: EditorSettings) -> object:
            return of.runtime, of.user.editor.get("node"), of.user.editor.get("python")

        if for_checking(settings) != for_checking(self.settings):
            self._notes_given.clear()
            self.live.configure(settings.user, settings.runtime)
        self.settings = settings
        self.announce()

    def set_roots(self, uris: list[str]) -> None:
        self.convert.spellings.set_roots(uris)
        self.live.set_roots([path for uri in uris if (path := path_of(uri))])

    def put(self, document: Document) -> None:
        before = self._documents.pop(document.path, None)
        self._documents[document.path] = document
        if before is None:
            self.convert.spellings.learn(document.uri, document.path)
        elif before.lines.text != document.lines.text:
            self.touched |= self.marks.clear_after_edit(document.real)
        self.live.show(document.path, document.overlay())

    def remove(self, document: Document) -> None:
        self._documents.pop(document.path, None)
        self._lenses_given.pop(document.path, None)
        self.live.hide(document.path)
        for twin in self.convert.open_as(document.path):
            self.live.show(twin.path, twin.overlay())
        self.touched.add(document.real)

    def catch_up(self, reported: list[str] | None = None) -> None:
        if not self.live.catch_up(reported):
            return
        for document in self._documents.values():
            text = document.overlay()
            if self.snapshot.has_buffer(document.path) != (text is not None):
                self.live.show(document.path, text)
        self.touched |= self.marks.clear_outdated()

    def publish(self) -> None:
        touched, self.touched = self.touched | self.live.take_touched(), set()
        self.publisher.update(touched)
        for note in self.live.checker.notes:
            if note not in self._notes_given:
                self._notes_given.add(note)
                self.outbox.warn(note)

    def announce(self) -> None:
        """Tell the client which of its earlier answers are out of date."""
        if any(self._lens_facts(self._lenses(path)) != given for path, given in self._lenses_given.items()):
            self._lenses_given.clear()
            self.outbox.prompt(types.WORKSPACE_CODE_LENS_REFRESH)
        if self.live.is_settled and self._summaries_given is not None:
            before = self._summaries_given
            if self.summaries() != before:
                self.outbox.notify(SKILLS_CHANGED, {})

    def summaries(self) -> list[SkillSummary]:
        self._summaries_given = self._overview.summaries()
        return self._summaries_given

    def lenses(self, path: str) -> list[Lens]:
        lenses = self._lenses(path)
        if self.abilities.refreshes_lenses and path in self._documents:
            self._lenses_given[path] = self._lens_facts(lenses)
        return lenses

    def _lenses(self, path: str) -> list[Lens]:
        if not (self.abilities.is_trusted and self.settings.code_lens):
            return []
        return find_lenses(self.live, path, has_prompt_box=self.abilities.has_prompt_box)

    @staticmethod
    def _lens_facts(lenses: list[Lens]) -> list[object]:
        """Not their places, which the client keeps up with by itself."""
        return [lens.invocation for lens in lenses]

    def _diagnostics_in(self, real: str) -> list[Diagnostic]:
        return [*self.live.diagnostics_in(real), *self.marks.in_file(real)]
