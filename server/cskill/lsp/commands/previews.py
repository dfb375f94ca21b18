"""A change that is not written yet, as the client is shown it."""

from collections.abc import Sequence

from cskill.base import paths
from cskill.base.text import decode_as_saved
from cskill.changes.model import FileChange
from cskill.lsp.commands.arguments import Json
from cskill.lsp.commands.call import CommandCall


async def preview_json(call: CommandCall, identifier: str, files: Sequence[FileChange], base: str) -> Json:
    sources, targets = (
        await call.uris([it.source for it in files]),
        await call.uris([it.path for it in files]),
    )
    listed = [
        {
            "uri": target,
            "path": paths.relative(file.path, base),
            "before": None if file.before is None else decode_as_saved(file.before),
            "after": decode_as_saved(file.after or b""),
            **({"movedFrom": source} if file.is_move else {}),
        }
        for file, source, target in zip(files, sources, targets, strict=True)
    ]
    return {"id": identifier, "files": listed}
