"""Reads what a script accepts from its source, one module for each library. Nothing is run."""
