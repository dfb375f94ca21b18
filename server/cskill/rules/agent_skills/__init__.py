"""`SKILL.md`: will it load, and will its commands work?"""
