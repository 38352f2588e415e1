"""Wording that messages share."""


def counted(number: int, noun: str) -> str:
    """`1 frame`, `1,000 frames`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
