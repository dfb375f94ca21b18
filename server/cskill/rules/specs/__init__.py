"""Specs and generated code."""
