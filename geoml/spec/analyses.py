"""The spec's `analyses`: what is asked of the selected model once it is chosen."""

from typing import Annotated, Any

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from geoml.settings import OneOrMore, Settings

Names = Annotated[OneOrMore[str], Field(min_length=1)]
Share = Annotated[float, Field(gt=0, lt=1)]
RowShares = Annotated[OneOrMore[Share], Field(min_length=1, max_length=20)]


class Ablation(Settings):
    each: bool = Field(True, description="Leave out each input on its own.")
    sets: dict[str, Names] = Field(
        {},
        description="Inputs to leave out together, such as `{binder: [cement, slag]}` or `[[cement, slag]]`.",
    )

    @model_validator(mode="before")
    @classmethod
    def _name_the_sets(cls, value: Any) -> Any:
        if not isinstance(value, dict) or not isinstance(value.get("sets"), list):
            return value
        if not all(isinstance(names, list) for names in value["sets"]):
            raise ValueError("sets is {binder: [cement, slag]}, or a list of lists such as [[cement, slag]]")
        return value | {"sets": {" + ".join(map(str, names)): names for names in value["sets"]}}

    @model_validator(mode="after")
    def _leaves_something_out(self) -> "Ablation":
        if not self.each and not self.sets:
            raise ValueError("with each: false there is nothing to leave out. Give sets")
        return self


class LearningCurve(Settings):
    shares: RowShares = Field(
        (0.125, 0.25, 0.5, 0.75),
        description="The shares of the training rows to fit on, besides all of them.",
    )
    draws: int = Field(3, ge=1, le=100, description="The number of random samples at each share.")


class Analyses(Settings):
    ablation: Ablation | None = Field(None, description="Fit the selected model again without some inputs.")
    learning_curve: LearningCurve | None = Field(
        None, description="Fit the selected model again on fewer rows."
    )

    @model_validator(mode="before")
    @classmethod
    def _from_names(cls, value: Any) -> Any:
        """A name alone asks for the defaults, so one that is not asked for is never written."""
        if not isinstance(value, dict):
            return value
        return {name: {} if keys is None else keys for name, keys in value.items()}

    @model_serializer(mode="wrap")
    def _only_those_asked(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {name: keys for name, keys in serialize(self).items() if keys is not None}

    def rounds(self, inputs: int) -> int:
        """How many times the selected model is fitted again on each fold, for a table of so many inputs."""
        count = 0
        if self.ablation:
            count += 1 + self.ablation.each * inputs + len(self.ablation.sets)
        if self.learning_curve:
            count += 1 + len(self.learning_curve.shares) * self.learning_curve.draws
        return count
