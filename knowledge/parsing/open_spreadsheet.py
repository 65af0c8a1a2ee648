"""Reads ODS."""

from knowledge.parsing.opendocument import read

__all__ = ["read"]
