"""Every rule, by the names of its group and its module, in the order of the reference."""

from importlib import import_module

from cskill.rules.rule import Rule

_MODULES = {
    ("loading", "Will it load?"): (
        "missing_entry",
        "entry_not_generated",
        "missing_action",
        "action_not_function",
        "missing_input_format",
        "python_entry",
        "syntax_error",
        "module_format",
        "unresolved_import",
        "missing_export",
        "undefined_name",
        "throws_on_load",
        "uninstalled_dependency",
        "unreadable_file",
    ),
    ("running", "Will it work?"): (
        "unavailable_field",
        "unavailable_method",
        "unavailable_option",
        "prompt_field",
        "input_format_field",
        "input_format_drift",
        "second_parameter",
        "prompt_as_object",
        "unparsed_json",
        "unawaited_call",
        "misused_name",
        "missing_return",
        "commonjs_global",
        "missing_file",
        "import_case",
        "unescaped_path",
        "shadowed_entry",
        "ignored_module",
    ),
    ("discovery", "Will it be found?"): (
        "former_descriptor",
        "former_folder",
        "name_case",
        "outside_skills_folder",
        "symlinked_skill",
        "nested_skill",
        "unsupported_kind",
        "duplicate_name",
        "built_in_name",
        "section_cut_short",
        "misread_text",
        "unknown_skill",
        "unallowed_skill",
        "misread_session_type",
        "missing_instructions",
        "malformed_allow_list",
        "misnamed_allow_list",
        "invalid_table_skill",
    ),
    ("specs", "Specs and generated code"): (
        "spec_not_code",
        "duplicate_spec_target",
        "misplaced_module",
        "unresolved_spec_dependency",
        "stale_code",
        "edited_code",
        "will_be_overwritten",
    ),
    ("agent_skills", "SKILL.md"): (
        "host_refuses",
        "host_misreads",
        "host_rewrites",
        "missing_resource",
        "invalid_command",
        "not_executable",
        "undeclared_dependency",
    ),
    ("own_files", "cskill's own files and limits"): (
        "invalid_examples",
        "invalid_settings",
        "limit_exceeded",
        "internal_error",
    ),
}

GROUPS: dict[str, list[Rule]] = {
    title: [import_module(f"cskill.rules.{group}.{name}").check for name in names]
    for (group, title), names in _MODULES.items()
}
RULES = {rule.name: rule for rules in GROUPS.values() for rule in rules}
