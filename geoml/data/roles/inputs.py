"""Which columns are the inputs, and why each of the others is not."""

from collections.abc import Collection

from geoml.arrays import Mask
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
    only_names_groups,
    why_no_input,
)

NOT_LISTED = "not in dataset.features"
FROM_TARGET = "holds or is computed from the target"


def column_roles(values: Values, rows: Mask) -> dict[str, str | None]:
    """Why each column would be no input, going by its own header and cells alone."""
    sheet, roles = values.sheet, {}
    for name in [*values.rules.places, *values.rules.formulas]:
        place = values.rules.places.get(name)
        if place is not None and sheet.is_void(place):
            continue
        header = Header(name) if place is None else sheet.headers[place]
        cells = values.cells(name)
        role = why_no_input(header, cells if rows.all() else cells[rows], cells, sheet.notation)
        if place is None:
            role = role if role in (CONSTANT, EMPTY) else None
        roles[name] = role or (None if header.name else "has no name")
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
) -> tuple[list[str], dict[str, str]]:
    """The inputs, and the reason for each column that is left out."""
    others = [name for name in roles if name != request.target]
    meant = {name: columns_meant(name, roles) for name in sorted(named)}
    in_formulas = [name for name in others if [name] in meant.values()]
    if request.features is not None:
        _check_features(request, meant)
        inputs = [name for name in request.features if name != request.target]
        return inputs, {name: roles[name] or NOT_LISTED for name in others if name not in inputs}
    reasons = {name: _reason(name, request, values, roles[name], rows) for name in others}
    reasons |= {
        name: None for name in in_formulas if reasons[name] != FROM_TARGET or name in request.outcomes
    }
    if all(reasons.values()):
        reasons |= {name: None for name, reason in reasons.items() if reason == RUNNING}
    inputs = [name for name, reason in reasons.items() if reason is None]
    return inputs, {name: reason for name, reason in reasons.items() if reason}


def _reason(name: str, request: Request, values: Values, role: str | None, rows: Mask) -> str | None:
    if name == request.part:
        return "names the parts of the split"
    if set(request.rules.closure([name])) & set(request.outcomes) or _is_target_again(name, request):
        return FROM_TARGET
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
    if role == RUNNING and any(name in formula.names for formula in request.formulas.values()):
        return None
    return role


def _is_target_again(name: str, request: Request) -> bool:
    """UCS (MPa) beside UCS (kPa) would hand the models the answer."""
    places, headers = request.rules.places, request.sheet.headers
    if name not in places or request.target not in places:
        return False
    this, target = headers[places[name]], headers[places[request.target]]
    return this.name == target.name or (this.stem == target.stem and bool(this.unit and target.unit))


def _check_features(request: Request, meant: dict[str, list[str]]) -> None:
    features = request.features or []
    for name in features:
        if request.target in request.rules.closure([name]):
            what = (
                "is the target"
                if name == request.target
                else f"is computed from the target, {request.target}"
            )
            request.refuse("dataset.features", f"{name} {what}, so it cannot be one of dataset.features.")
    for name, columns in meant.items():
        if columns and not columns_meant(name, [*features, request.target]):
            request.refuse(
                "dataset.features",
                f"A model names {name}, a column that is not in dataset.features. "
                "Add it there or, if it is meant as a coefficient, give the coefficient another name.",
            )
