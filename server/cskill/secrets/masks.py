"""Stands numbered placeholders in for the secrets of a prompt, and takes them out of the reply."""

import re
from collections.abc import Sequence

from cskill import contract
from cskill.base.lazy_pattern import lazy_pattern
from cskill.files.snapshot import Snapshot
from cskill.secrets.finder import Secrets
from cskill.secrets.forms import is_mixed
from cskill.secrets.known import authors_files, known_secrets, secrets_of_examples
from cskill.settings.user import UserSettings
from cskill.skills.model import Skill

_PLACEHOLDER = lazy_pattern(r"<secret-\d+>")
_OWN_FILES = (*contract.CODE_SUFFIXES, ".json", ".md", ".mds", ".toml")


class Masks:
    """For one skill's generation. A value keeps its number from one prompt to the next."""

    def __init__(self, skill: Skill, user: UserSettings) -> None:
        snapshot = Snapshot()
        self._secrets = Secrets(known_secrets(snapshot, skill, user) | secrets_of_examples(snapshot, skill))
        self._placeholders: dict[str, str] = {}
        self._own_texts = [
            snapshot.text(path) or "" for path in authors_files(skill.folder) if path.endswith(_OWN_FILES)
        ]

    def masked(self, texts: Sequence[str]) -> list[str]:
        found = self._secrets.found_in(texts)
        # An ordinary word is hidden only where its name gives it away, or the prompt could not be read.
        self._secrets.add(filter(is_mixed, found))
        for value in found:
            self._placeholder(value)
        return [self._secrets.replaced(text, self._placeholder) for text in texts]

    def unmasked(self, reply: str) -> str:
        """Gives back only what the skill or the model already had, so no secret spreads to a new file."""
        values = {placeholder: value for value, placeholder in self._placeholders.items()}
        self._own_texts.append(reply)

        def restore(found: re.Match[str]) -> str:
            value = values.get(found[0], found[0])
            return value if any(value in text for text in self._own_texts) else found[0]

        return _PLACEHOLDER.sub(restore, reply)

    def left_in(self, text: str) -> str | None:
        """The first placeholder that could not be given back."""
        return next((it for it in self._placeholders.values() if it in text), None)

    def _placeholder(self, value: str) -> str:
        return self._placeholders.setdefault(value, f"<secret-{len(self._placeholders) + 1}>")
