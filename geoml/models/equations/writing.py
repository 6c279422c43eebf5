"""A form that the search found, in the formula language and in the inputs' own units."""

from dataclasses import dataclass, field
from functools import cached_property, reduce

import numpy as np

from geoml.arrays import Floats, Mask
from geoml.formula import Formula, parse
from geoml.formula.tree import Apply, Name, Node, Number, substitute
from geoml.models.equations.features import BASES, Library
from geoml.models.equations.fitting import Fitted
from geoml.models.equations.form import Term, is_lone_log, is_sum
from geoml.wording import significant

_TEMPLATES = {name: parse(function.text).root for name, function in BASES.items()}
_ONE = Number(1.0)
# The natural logarithm of a factor that is too large or small to work with by hand.
STEEP = 20
_DIVISION_SIZE = 2


@dataclass(frozen=True)
class Written:
    """Column i is named xi, and coefficient j is named cj."""

    root: Node
    values: Floats
    is_amplitude: Mask  # the fit is linear in these, or under `log` in the logarithm of its constant
    is_factor: Mask  # these are written as exp of what was fitted
    largest: Floats  # the size that each may reach
    floored: bool = False  # with its numbers, it is written max(0, ...)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(f"c{index}" for index in range(len(self.values)))

    @cached_property
    def columns(self) -> dict[str, int]:
        return {name: int(name[1:]) for name in Formula(self.root).names if name not in self.names}

    @cached_property
    def with_numbers(self) -> Formula:
        numbers = dict(zip(self.names, self.values.tolist(), strict=True))
        root = _tidied(Formula(self.root).with_numbers(numbers).root)
        return Formula(Apply("max", (Number(0.0), root)) if self.floored else root)

    def at(self, X: Floats) -> Floats:
        """The value for each row, without the floor."""
        columns = {name: X[:, column] for name, column in self.columns.items()}
        coefficients = dict(zip(self.names, self.values, strict=True))
        return np.broadcast_to(Formula(self.root).evaluate(columns | coefficients), len(X))


def write(fitted: Fitted, library: Library, unit: float, log: bool, spare: int) -> Written:
    """`spare` is the size that may be spent on making it easier to read."""
    writer = _Writer(library, spare, is_sum(fitted.draft))
    terms = zip(fitted.draft.items(), unit * fitted.amplitudes, strict=True)
    # The constant comes first unless it is negative, and then the other terms that add.
    ordered = sorted(terms, key=lambda each: (each[1] < 0, each[0][0] != Term(), each[0][0]))
    root = writer.product(ordered) if log else writer.sum(ordered)
    return Written(
        root,
        np.array(writer.values),
        np.array(writer.is_amplitude),
        np.array(writer.is_factor),
        np.array(writer.largest),
    )


_Terms = list[tuple[tuple[Term, tuple[float, ...]], float]]  # each with its b and its a


@dataclass
class _Writer:
    library: Library
    spare: int
    in_sum: bool
    values: list[float] = field(default_factory=list)
    is_amplitude: list[bool] = field(default_factory=list)
    is_factor: list[bool] = field(default_factory=list)
    largest: list[float] = field(default_factory=list)

    def sum(self, terms: _Terms) -> Node:
        return _chain("+", [self._term(*term, amplitude) for term, amplitude in terms])

    def product(self, terms: _Terms) -> Node:
        """exp(sum), with the constant and the lone logarithms taken out of it as factors."""
        constant = sum(amplitude for (term, _), amplitude in terms if term == Term())
        factors = [self._coefficient(0, is_amplitude=True, is_factor=True)]
        inside: _Terms = []
        for (term, exponents), amplitude in terms:
            if is_lone_log(term, self.library):
                place = term.multipliers[0]
                b = amplitude / self.library.magnitudes[place]
                power, offset = self._power(place, b, is_amplitude=True)
                constant += offset
                factors.append(power)
            elif term != Term():
                inside.append(((term, exponents), amplitude))
        self.values[0] = np.exp(constant)
        if inside:
            factors.append(Apply("exp", (self.sum(inside),)))
        return _chain("*", factors)

    def _term(self, term: Term, exponents: tuple[float, ...], amplitude: float) -> Node:
        """In the order that people write: multipliers, powers, one exp, and last what divides."""
        library = self.library
        own = len(self.values)
        above = [self._coefficient(amplitude, is_amplitude=True)]
        below: list[Node] = []
        inside_exp = []
        for place in term.multipliers:
            side = below if library.features[place].function.startswith("inverse") else above
            side.append(self._feature(place))
            self.values[own] /= library.magnitudes[place]
        for place, standard in zip(term.exponents, exponents, strict=True):
            b = standard / library.spreads[place]
            feature = library.features[place]
            self.values[own] /= np.exp(b * library.centres[place])
            steepest = library.steepest[place]
            if self.in_sum and abs(b) <= library.steep_from[place]:  # it has not paid for being steep
                steepest = library.steep_from[place]
            if feature.in_exp:
                inside_exp.append(_times(self._coefficient(b, largest=steepest), self._feature(place)))
            elif feature.is_log:
                power, offset = self._power(place, b, largest=steepest)
                self.values[own] *= np.exp(offset)
                side = below if b < 0 else above
                side.append(power)
            else:
                above.append(Apply("^", (self._coefficient(np.exp(b), is_factor=True), self._feature(place))))
        if inside_exp:
            above.append(Apply("exp", (_chain("+", inside_exp),)))
        return reduce(_times, [*above, *below])

    def _power(
        self, place: int, b: float, is_amplitude: bool = False, largest: float = np.inf
    ) -> tuple[Node, float]:
        """exp(b * a logarithm) as a power, and the logarithm of what that adds to the term's coefficient.

        A steep power, as of an input with a narrow range, is taken relative to a usual value.
        """
        logarithm = self._feature(place)
        assert isinstance(logarithm, Apply)
        base = logarithm.operands[0]
        offset = 0.0
        if abs(b * self.library.centres[place]) > STEEP and self.spare >= _DIVISION_SIZE:
            self.spare -= _DIVISION_SIZE
            usual = significant(np.exp(self.library.centres[place]), 2)
            base = Apply("/", (base, Number(usual)))
            offset = b * np.log(usual)
        return Apply("^", (base, self._coefficient(b, is_amplitude, largest=largest))), offset

    def _feature(self, place: int) -> Node:
        feature = self.library.features[place]
        meanings: dict[str, Node] = {
            x: Name(f"x{column}") for x, column in zip("xyz", feature.columns, strict=False)
        }
        for name, value in zip("cd", self.library.constants(feature), strict=False):
            meanings[name] = self._coefficient(value)
        return substitute(_TEMPLATES[feature.function], meanings)

    def _coefficient(
        self, value: float, is_amplitude: bool = False, is_factor: bool = False, largest: float = np.inf
    ) -> Node:
        self.largest.append(largest)
        self.values.append(value)
        self.is_amplitude.append(is_amplitude)
        self.is_factor.append(is_factor)
        return Name(f"c{len(self.values) - 1}")


def _chain(operator: str, nodes: list[Node]) -> Node:
    return reduce(lambda left, right: Apply(operator, (left, right)), nodes)


def _times(left: Node, right: Node) -> Node:
    """Without brackets: a*(x/y) as a*x/y, and a*(1/x) as a/x."""
    match right:
        case Apply("/", (numerator, denominator)):
            return Apply("/", (_times(left, numerator), denominator))
    return left if right == _ONE else Apply("*", (left, right))


def _tidied(node: Node) -> Node:
    """Without what rounding has made needless: x^1 is x, a*x^-1 is a/x, and 1*x is x."""
    if not isinstance(node, Apply):
        return node
    node = Apply(node.operator, tuple(map(_tidied, node.operands)))
    match node:
        case Apply("^", (other, Number(1))) | Apply("*", (Number(1), other)):
            return other
        case Apply("+", (left, Apply("*", (Number(-1), other)))):
            return Apply("-", (left, other))
        case Apply("exp", (Apply("*", (Number(-1), other)),)):
            return Apply("exp", (Apply("neg", (other,)),))
        case Apply("^", (base, Number(0.5))):
            return Apply("sqrt", (base,))
        case Apply("^", (Apply("/", (Name() as x, Name() as y)), Number(power))) if power < 0:
            return _tidied(Apply("^", (Apply("/", (y, x)), Number(-power))))
        case Apply("*", (left, Apply("^", (base, Number(power))))) if power < 0:
            return Apply("/", (left, _tidied(Apply("^", (base, Number(-power))))))
    return node
