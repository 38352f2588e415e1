"""What a user chooses when training a model. Light to import, for the sake of `--help`."""

from dataclasses import dataclass

from rffi.errors import RffiError


@dataclass(frozen=True)
class Settings:
    false_rejection: float = 0.05
    """The greatest share of an enrolled radio's decisions that may be `unknown` or `mismatch`."""

    def __post_init__(self) -> None:
        if not 0 < self.false_rejection < 1:
            raise RffiError(
                "the false-rejection rate must be above 0 and below 1, such as 0.05 for 5%, "
                f"not {self.false_rejection}"
            )
