"""Parsing a file, and finding nodes, scopes and positions in its tree."""
