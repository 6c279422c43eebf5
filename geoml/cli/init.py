"""`geoml init`: a first spec for a table, or a copy of an example."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from geoml.errors import UserError, suggest
from geoml.shell import quoted
from geoml.wording import joined

if TYPE_CHECKING:
    from geoml.data.prepare.faults import Choices

# An example comes with every table and script that it names, in its comments too.
_EXAMPLE_FILE = re.compile(r"\.\./(data|examples)/([\w.-]+)")


def init_from_table(table: Path, targets: str | Sequence[str], output: Path | None, **reading: Any) -> Path:
    """`reading` holds the keys of `dataset` that say how to read the file."""
    from geoml.data.loading.first_spec import first_spec
    from geoml.data.settings import DatasetSettings

    spec = output or Path(f"{table.stem}.yaml")
    _refuse_existing(spec)
    settings = [
        DatasetSettings.model_validate({"path": str(table), "target": target, **reading})
        for target in ([targets] if isinstance(targets, str) else targets)
    ]
    text, choices = first_spec(settings, _path_from(spec, table))
    _create(spec, text.encode())
    _say_next(spec, choices)
    return spec


def init_from_example(name: str, output: Path | None) -> Path:
    package = Path(__file__).parents[1]
    # A wheel has the examples inside the package, and a checkout beside it.
    root = package / "examples" if (package / "examples").is_dir() else package.parent
    examples = {path.stem: path for path in sorted((root / "configs").glob("*.yaml"))}
    example = examples.get(name.removesuffix(".yaml"))
    if not example:
        raise UserError(f"{name} is not an example. {suggest(name, examples)}")
    spec = output or Path(example.name)
    _refuse_existing(spec)
    text = example.read_text(encoding="utf-8")
    licences = [("data", path.name) for path in (root / "data").glob(f"{example.stem}_LICENSE.txt")]
    copies = {}
    for folder, file in [*_EXAMPLE_FILE.findall(text), *licences]:
        data = (root / folder / file).read_bytes()
        copy = spec.parent / file
        if not os.path.lexists(copy):
            copies[copy] = data
        elif not copy.is_file() or copy.read_bytes() != data:
            raise UserError(
                f"{copy} exists and differs from the example's. Use --output to write to another folder."
            )
    for copy, data in copies.items():
        _create(copy, data)
    _create(spec, _EXAMPLE_FILE.sub(r"\2", text).encode())
    _say_next(spec, beside=copies)
    return spec


def _path_from(spec: Path, table: Path) -> str:
    """Relative, so that the two can be moved together, unless they have only the root in common."""
    folder = spec.resolve().parent
    file = table.parent.resolve() / table.name
    if folder.parts[:2] != file.parts[:2]:
        return file.as_posix()
    return Path(os.path.relpath(file, folder)).as_posix()


def _refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise UserError(f"{path} already exists, and init never overwrites. Name another file with --output.")


def _create(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content)
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}.") from None


def _say_next(spec: Path, choices: "Choices | None" = None, beside: Iterable[Path] = ()) -> None:
    print(f"Wrote {joined([spec, *beside])}.", file=sys.stderr)
    if choices:
        print(
            "The table needs a choice that only you can make: see the lines marked CHOOSE.", file=sys.stderr
        )
    when = "Then" if choices else "Next"
    print(f"{when}: geoml run {quoted(spec)}", file=sys.stderr)
