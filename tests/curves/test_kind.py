import numpy as np
import pytest
from pydantic import ValidationError

from geoml.columns import Column
from geoml.data.write import escape
from geoml.errors import FitError
from geoml.formula import parse
from geoml.models.curves.kind import KIND

X = np.linspace(10, 60, 12)
Y = 2 * X + np.sin(X)
INPUTS = [Column("RMR"), Column("depth"), Column("rock", levels=("Sa", "Sh"))]


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"formula": "power"}, "params.x"),
        ({"formula": "power", "x": "RMRR"}, "Did you mean RMR?"),
        ({"formula": "power", "x": "GSI"}, "the target"),
        ({"formula": "a*GSI + RMR"}, "names the target"),
        ({"formula": "a*x + b"}, "params.x"),
        ({"formula": "a*`RMR (%)`"}, "`RMR (%)` is not a column"),
        ({"formula": "a*rock"}, "rock holds categories"),
        ({"formula": "linaer"}, "Did you mean linear?"),
        ({"formula": "a*RMR", "bounds": {"RMR": [0, 1]}}, "bounds.RMR is not a coefficient"),
        ({"formula": "a*RMR", "valid": {"RMRR": [0, 1]}}, "Did you mean RMR?"),
        ({"formula": "+".join(f"a{i}*RMR" for i in range(31))}, "limit is 30"),
    ],
)
def test_mistakes_beside_the_table(params, message):
    assert message in " ".join(KIND.problems(KIND.Params(**params), INPUTS, Column("GSI")))


@pytest.mark.parametrize(
    "params", [{"formula": "a*("}, {"bounds": {"a": [2, 1]}}, {"bounds": {"a": [0, 1]}, "start": {"a": 3}}]
)
def test_mistakes_in_the_spec_alone(params):
    with pytest.raises(ValidationError):
        KIND.Params(**params)


def test_open_ends_as_a_spec_spells_them():
    assert KIND.Params(bounds={"a": ["0", ".inf"], "b": [None, "1"]}).bounds == {
        "a": (0, None),
        "b": (None, 1),
    }


@pytest.mark.parametrize("name", ["a", "b", "x", "pi", "qc (MPa)", "σ′v"])
def test_a_named_form_takes_a_column_of_any_name(name, sample, fit):
    data = sample({name: X}, Y)
    assert fit("linear", data).predictor.predict(data.X) == pytest.approx(np.polyval(np.polyfit(X, Y, 1), X))


def test_names_are_case_sensitive_and_slips_are_noticed(sample, fit):
    data = sample({"A": X, "depth": X**2}, Y)
    meant = fit("a*A + b", data)
    assert meant.tables["equations"][0]["coefficient_names"] == "a, b"
    assert not meant.notices
    assert "Did you mean depth?" in fit("a*A + dpeth", data).notices[0]
    assert "exp(" in fit("a*e^(A/50)", data).notices[0]


def test_a_published_correlation_is_scored_as_it_stands(sample, fit):
    data = sample({"RMR": X}, Y, name="pso")
    result = fit("RMR - 5", data, citation="Hoek 1995", published={"r2": 0.9}, valid={"RMR": [23, None]})
    assert result.predictor.predict(data.X) == pytest.approx(X - 5)
    assert result.left_out == pytest.approx(X - 5)
    row = result.tables["equations"][0]
    assert (row["equation"], row["validity"], row["published"]) == ("y = RMR - 5", "RMR from 23", "r2 0.9")
    assert "rows 2, 3, 4" in result.notices[0]
    assert (result.parameters, result.searches) == (0, ())


def test_a_curve_needs_only_more_rows_than_coefficients(sample, fit):
    assert isinstance(fit("quadratic", sample({"x": X[:3]}, Y[:3])), FitError)
    assert fit("quadratic", sample({"x": X[:4]}, Y[:4])).parameters == 3


def test_a_name_finds_its_column_without_the_unit(sample, fit):
    data = sample({"LL (%)": X, "A (m2)": X**2}, -Y)
    result = fit("a*LL + b", data, valid={"ll": [23, None]})
    row = result.tables["equations"][0]
    assert (row["coefficient_names"], row["validity"]) == ("a, b", "LL (%) from 23")
    assert parse(row["expression"]).evaluate({"LL (%)": X}) == pytest.approx(
        np.polyval(np.polyfit(X, -Y, 1), X)
    )
    assert escape(row["expression"]) == row["expression"]
    assert fit("linear", data, x="ll").predictor.text == result.predictor.text


def test_a_name_without_its_unit_may_be_the_target_or_two_columns():
    def problems(formula):
        columns = [Column("w (%)"), Column("w (g)"), Column("LL (%)")]
        return " ".join(KIND.problems(KIND.Params(formula=formula), columns, Column("UCS (kPa)")))

    assert "names the target" in problems("a*UCS + LL")
    assert "w fits 2 columns" in problems("a*w")
    assert not problems("a*`w (g)`")
