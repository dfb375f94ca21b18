"""A dynamic skill: a model answers each call, with text or with code to evaluate."""

from cskill.skills.kind import Kind

KIND = Kind(
    "dcgskill",
    "dcgskill.md",
    "dynamic-code-generation",
    rank=4,
    side_modules=lambda folder_name: (f"{folder_name}.js", f"{folder_name}.mjs"),
    claims_former=lambda folder_name, files: True,
    can_run=True,
)
