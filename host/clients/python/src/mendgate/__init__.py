"""Runs mendgate from Python."""

from ._binary import find_binary

__all__ = ["find_binary"]
