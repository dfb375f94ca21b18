"""Clients for language models. Nothing here contacts anything until a reply is asked for."""
