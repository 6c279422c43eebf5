"""A plugin's scikit-learn regressor as a kind. It gets the rows unscaled, as it would in a script."""

from collections.abc import Sequence

from geoml.errors import FitError, UserError
from geoml.models.base import Fit, Kind, Sample, Shape
from geoml.plugins import registry
from geoml.plugins.regressors import declare_params
from geoml.predictors.plugin import PluginModel
from geoml.settings import Settings

# Nothing is known of its cost, so it counts as long enough for each fit to be sent and saved alone.
_SECONDS_A_FIT = 0.1
_SECONDS_A_CELL = 1e-5


class PluginKind(Kind[Settings]):
    libraries = ("sklearn.base",)

    def __init__(self, name: str) -> None:
        regressor = registry.regressors()[name]
        self._name = name
        self.Params = declare_params(regressor)
        steps = [step for _, step in getattr(regressor, "steps", [(name, regressor)])]  # of a pipeline
        classes = " then ".join(type(step).__name__ for step in steps if hasattr(step, "fit"))
        self.title = f"{classes} (from a plugin)"  # type: ignore[misc]

    def seconds(self, group: Sequence[Settings], shape: Shape) -> float:
        return _SECONDS_A_FIT + _SECONDS_A_CELL * shape.rows * shape.columns

    def fit_one(self, params: Settings, sample: Sample) -> Fit:
        try:
            model = PluginModel.fit(self._name, params.model_dump(), sample.seed, sample.X, sample.y)
        except (MemoryError, OSError, ImportError):
            raise  # the machine's fault
        except Exception as error:
            raise FitError(registry.described(error)) from error
        if sample.whole:
            _check_repeatable(model)
        # Their number is unknown, so it counts as one a row, and loses a tie.
        return Fit(model, parameters=len(sample.y))


def _check_repeatable(model: PluginModel) -> None:
    try:
        model.refitted()
    except UserError:
        raise FitError(
            "two fits to the same rows differ, so this model could not be used later. "
            "Draw its random numbers from a parameter named random_state."
        ) from None
