"""Placeholder: the owner overwrites this file."""


def report() -> None:
    raise NotImplementedError


def compare() -> None:
    raise NotImplementedError
