"""What a study tells whoever is watching. This base listens to nothing."""


class Progress:
    def begin(self, seconds: float) -> None:
        """The estimated work of all fits."""

    def advance(self, seconds: float) -> None:
        """That much of the estimate is done."""

    def stage(self, description: str) -> None:
        """What is being done now."""
