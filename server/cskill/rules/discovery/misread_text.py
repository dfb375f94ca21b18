"""The descriptor or a spec is saved in a way that the runtime misreads.

The runtime reads these files as UTF-8 and splits lines at LF or CRLF only. UTF-16 becomes noise, each
accented Latin-1 letter becomes `U+FFFD`, and a file whose lines end in CR alone is one long line. A byte
order mark does no harm.

Save the file as UTF-8, with LF or CRLF.
"""

from collections.abc import Iterator

from cskill import contract
from cskill.analysis.context import Context
from cskill.base.text import decode, utf16_codec
from cskill.rules.rule import Finding, every_kind, rule


@rule("misread-text", "warning", __doc__, applies_to=every_kind, is_about_library=True)
def check(context: Context) -> Iterator[Finding]:
    files = [spec.path for spec in context.specs if spec.makes_code]
    # Where it costs a Code Skill its Input Format, that rule names the cause.
    if not context.skill.traits.has_code or contract.INPUT_FORMAT in context.descriptor.sections:
        files.append(context.skill.descriptor_path)
    for path in files:
        data = context.snapshot.read(path)
        if not isinstance(data, bytes):
            continue
        if b"\0" in data[:200] and utf16_codec(data):
            yield Finding(
                "This file is saved as UTF-16, which the runtime reads as noise. Save it as UTF-8.", path
            )
        elif b"\r" in data and b"\n" not in data and path == context.skill.descriptor_path:
            yield Finding(
                "This file's lines end in CR alone, so the runtime sees one line. Save it with LF.", path
            )
        elif (offset := _first_bad_character(data)) is not None:
            yield Finding(
                "This file is not UTF-8 (Latin-1, perhaps), so the runtime garbles this character. "
                "Save it as UTF-8.",
                path,
                context.snapshot.lines(path).span(offset, offset + 1),
            )


def _first_bad_character(data: bytes) -> int | None:
    try:
        data.decode()
    except UnicodeDecodeError as error:
        return len(decode(data[: error.start]))
    return None
