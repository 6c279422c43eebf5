"""Which columns are the inputs, and why each of the others is not."""

from collections.abc import Collection
from dataclasses import dataclass, field

from geoml.arrays import Mask
from geoml.data.parsing.labels import Labels
from geoml.data.parsing.names import Header, columns_meant
from geoml.data.prepare.request import Request
from geoml.data.prepare.values import Values
from geoml.data.roles.columns import (
    CONSTANT,
    EMPTY,
    GROUPS,
    NAMES,
    REMARKS,
    RUNNING,
    SOURCES,
    is_register_number,
    only_names_groups,
    why_no_input,
)
from geoml.data.roles.doubts import doubtful_columns
from geoml.data.roles.mix_results import is_later_result, is_mix_result, is_tally
from geoml.data.roles.other_results import results_under_band, series_of
from geoml.data.roles.rounding import Measured
from geoml.data.roles.sources import names_sources
from geoml.data.roles.target_forms import forms_of_target

NOT_LISTED = "not in dataset.features"
PARTS = "names the parts of the split"
UNNAMED = "has no name"
OTHER_RESULT = "another result, like the target"
ANOTHER_TARGET = "another target"
IDLE = "the target does not change with it"
FROM_TARGET = "holds or is computed from the target"


@dataclass(frozen=True)
class InputChoice:
    inputs: list[str]
    left_out: dict[str, str]  # the reason, by column
    sources: list[str]  # those left out that could name the groups, where the spec is silent on them
    doubts: dict[str, str] = field(default_factory=dict)  # columns that only `features` can settle


def column_roles(values: Values, rows: Mask) -> dict[str, str | None]:
    """Why each column would be no input, going by its own header and cells alone."""
    sheet = values.sheet
    roles: dict[str, str | None] = {}

    def role_of(name: str, header: Header) -> str | None:
        cells = values.cells(name)
        return why_no_input(header, cells if rows.all() else cells[rows], cells, sheet.notation)

    for name, place in values.rules.places.items():
        header = sheet.headers[place]
        if header.is_site:
            roles[name] = SOURCES
        elif header.is_label:
            roles[name] = role_of(name, header) or NAMES
        elif not sheet.is_void(place):
            roles[name] = role_of(name, header) or (None if header.name else UNNAMED)
    for name in values.rules.formulas:
        # A derived column was asked for, so it is left out only if it says nothing.
        role = role_of(name, Header(name))
        roles[name] = role if role in (CONSTANT, EMPTY) else None
    return roles


def label_columns(roles: dict[str, str | None]) -> list[str]:
    """The columns that may name a specimen, the likeliest first."""
    return [name for kind in (NAMES, RUNNING, SOURCES) for name, role in roles.items() if role == kind]


def name_column(values: Values, roles: dict[str, str | None], used: Collection[str]) -> str | None:
    """Names in words are preferred to numbers."""
    names = [name for name, role in roles.items() if role == NAMES and name not in used]
    return min(names, key=lambda name: values.cells(name).dtype != object, default=None)


def choose_inputs(
    request: Request, values: Values, roles: dict[str, str | None], rows: Mask, named: Collection[str]
) -> InputChoice:
    """`named` are the names in the models' formulas. A column that the spec asks for is always an input."""
    others = {name: role for name, role in roles.items() if name != request.target}
    meant = {name: columns_meant(name, roles) for name in sorted(named)}
    if request.features is None:
        in_models = [name for name in others if [name] in meant.values()]
        return _default_inputs(request, values, others, rows, in_models)
    _check_features(request, meant)
    inputs = [name for name in request.features if name != request.target]
    unlisted = {name: role for name, role in others.items() if name not in inputs}
    # A spec from `init` lists its inputs, and its user should still learn which columns would leak.
    results = result_columns(request, values, roles, rows) if None in unlisted.values() else {}
    left_out = {name: role or results.get(name, NOT_LISTED) for name, role in unlisted.items()}
    return InputChoice(inputs, left_out, _sources(request, values, unlisted, rows, inputs))


def result_columns(
    request: Request, values: Values, roles: dict[str, str | None], rows: Mask
) -> dict[str, str]:
    """The columns that are the target again, or results like it, each with its reason."""
    others = {name: role for name, role in roles.items() if name != request.target}
    choice = _default_inputs(request, values, others, rows, [])
    ingredients = request.outcomes if is_tally(request.target) else ()
    return {
        name: why
        for name, why in choice.left_out.items()
        if why not in (roles[name], PARTS, GROUPS, SOURCES, RUNNING)
        and name not in (*choice.doubts, *ingredients)
    }


def _default_inputs(
    request: Request, values: Values, roles: dict[str, str | None], rows: Mask, in_models: list[str]
) -> InputChoice:
    reasons = {name: _reason(name, request, values, role, rows) for name, role in roles.items()}
    for name in in_models:
        if reasons[name] != FROM_TARGET or name in request.outcomes:
            reasons[name] = None
    asked_for = {*in_models, *request.categorical}
    reasons |= _other_results(request, values, rows, _usable(reasons), asked_for)
    reasons |= _forms_of_target(request, values, rows, _usable(reasons), asked_for)
    if not _usable(reasons):
        reasons |= {name: None for name, reason in reasons.items() if reason == RUNNING}
        asked_for.update(_usable(reasons))

    inputs = _usable(reasons)
    asked_for.update(name for formula in request.formulas.values() for name in formula.names)
    free = {name: role for name, role in roles.items() if name not in asked_for}
    sources = _sources(request, values, free, rows, inputs)
    if set(inputs) <= set(sources):  # the last input stays
        sources = [name for name in sources if name not in inputs]
    reasons |= dict.fromkeys(sources, SOURCES)
    left_out = {name: reason for name, reason in reasons.items() if reason}
    inputs = _usable(reasons)
    doubts = doubtful_columns(values, request.target, rows, inputs, left_out)
    asked_for.update(request.group, request.trends)
    doubts = {name: doubt for name, doubt in doubts.items() if name not in asked_for}
    return InputChoice([name for name in inputs if name not in doubts], left_out | doubts, sources, doubts)


def _usable(reasons: dict[str, str | None]) -> list[str]:
    return [name for name, reason in reasons.items() if reason is None]


def _sources(
    request: Request, values: Values, roles: dict[str, str | None], rows: Mask, inputs: list[str]
) -> list[str]:
    if request.settings.group is not None or request.site:
        return []
    taken = {request.part, *request.outcomes, *request.formulas}
    return [
        name
        for name, role in roles.items()
        if name not in taken and names_sources(values, name, role, inputs, request.target, rows)
    ]


def _forms_of_target(
    request: Request, values: Values, rows: Mask, inputs: list[str], asked_for: Collection[str]
) -> dict[str, str]:
    """The inputs that are the target again, and those derived from them. The last input always stays."""

    def measured(name: str) -> Measured:
        return Measured(name, Header(name, values[name].unit), values.numbers(name)[rows])

    stated = [name for name in inputs if name not in request.formulas]
    numeric = [measured(name) for name in stated if not isinstance(values[name].data, Labels)]
    if is_tally(request.target):  # it follows the cement closely, and is no form of it
        numeric = [column for column in numeric if is_tally(column.name)]
    forms = forms_of_target(measured(request.target), numeric)
    reasons = {
        name: forms.get(name, FROM_TARGET)
        for name in inputs
        if name not in asked_for and forms.keys() & request.rules.closure([name])
    }
    return reasons if len(reasons) < len(inputs) else {}


def _other_results(
    request: Request, values: Values, rows: Mask, inputs: list[str], asked_for: Collection[str]
) -> dict[str, str]:
    """The inputs that the header shows to be results too, unless no other would be left."""
    headers = {name: request.sheet.headers[place] for name, place in request.rules.places.items()}
    if request.target not in headers:
        return {}
    target = headers[request.target]
    series = series_of(target, request.sheet.headers).values()
    stated = [name for name in inputs if name in headers]
    numeric = [name for name in stated if not isinstance(values[name].data, Labels)]
    band = {
        name: values.numbers(name)[rows]
        for name in numeric
        if target.band and headers[name].band == target.band
    }
    causes = [name for name in numeric if name not in band]
    if request.sheet.is_ags and not any(headers[name].band for name in causes):
        causes = []  # every group has its depths, so only another test counts
    banded = results_under_band(band, values.numbers(request.target)[rows], len(causes))
    named = [name for name in stated if is_mix_result(name) or is_later_result(name, request.target)]
    results = [name for name in stated if name not in asked_for and name in (*series, *banded, *named)]
    return dict.fromkeys(results, OTHER_RESULT) if len(results) < len(inputs) else {}


def _reason(name: str, request: Request, values: Values, role: str | None, rows: Mask) -> str | None:
    if name == request.part:
        return PARTS
    if set(request.rules.closure([name])) & set(request.outcomes) or _is_target_again(name, request):
        return FROM_TARGET
    if name == request.site:
        return GROUPS
    if name in request.group and name in request.rules.places:
        header = values.sheet.headers[request.rules.places[name]]
        alone = len(request.group) == 1
        if role in (NAMES, SOURCES) or only_names_groups(
            header, values.cells(name)[rows], values.sheet.notation, alone
        ):
            return GROUPS
    if name in request.categorical and role not in (CONSTANT, EMPTY):
        return None
    if role == REMARKS and name in request.own_missing:
        return None
    if role is None and _is_registered(name, request, values, rows):
        role = RUNNING
    if role == RUNNING and any(name in formula.names for formula in request.formulas.values()):
        return None
    return role


def _is_registered(name: str, request: Request, values: Values, rows: Mask) -> bool:
    column = values[name]
    if isinstance(column.data, Labels) or column.unit or name in request.formulas:
        return False
    return is_register_number(column.data[rows], values.numbers(request.target)[rows])


def _is_target_again(name: str, request: Request) -> bool:
    """UCS (MPa) beside UCS (kPa) would hand the models the answer."""
    places = request.rules.places
    headers = request.sheet.headers
    if name not in places or request.target not in places:
        return False
    this = headers[places[name]]
    target = headers[places[request.target]]
    return this.name == target.name or (this.stem == target.stem and bool(this.unit and target.unit))


def _check_features(request: Request, meant: dict[str, list[str]]) -> None:
    features = request.features or []
    for name in features:
        if request.target in request.rules.closure([name]):
            what = "is the target"
            if name != request.target:
                what = f"is computed from the target, {request.target}"
            request.refuse("dataset.features", f"{name} {what}, so it cannot be one of dataset.features.")
    for name, columns in meant.items():
        if columns and not columns_meant(name, [*features, request.target]):
            request.refuse(
                "dataset.features",
                f"A model names {name}, a column that is not in dataset.features. "
                "Add it there or, if it is meant as a coefficient, give the coefficient another name.",
            )
