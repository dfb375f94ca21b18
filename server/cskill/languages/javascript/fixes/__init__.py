"""The edits that fix faults, move modules and upgrade code."""

from cskill.languages.javascript.fixes.corrections import fix_import as fix_import
from cskill.languages.javascript.fixes.missing_action import fix_missing_action as fix_missing_action
from cskill.languages.javascript.fixes.moving import edits_for_folder as edits_for_folder
from cskill.languages.javascript.fixes.moving import edits_for_move as edits_for_move
from cskill.languages.javascript.fixes.names import add_await as add_await
from cskill.languages.javascript.fixes.names import fix_export as fix_export
from cskill.languages.javascript.fixes.names import fix_name as fix_name
from cskill.languages.javascript.fixes.renaming import rename_called_skill as rename_called_skill
from cskill.languages.javascript.fixes.renaming import rename_field as rename_field
from cskill.languages.javascript.fixes.renaming import rename_member as rename_member
from cskill.languages.javascript.fixes.upgrades import join_parameters as join_parameters
from cskill.languages.javascript.fixes.upgrades import require_text_result as require_text_result
from cskill.languages.javascript.fixes.upgrades import upgrade_call as upgrade_call
