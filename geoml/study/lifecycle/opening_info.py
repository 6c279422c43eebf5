"""What run.json says of a study before it starts."""

from datetime import datetime
from pathlib import Path
from typing import Any

from geoml.engine.versions import library_versions
from geoml.optimizers import ALGORITHMS
from geoml.spec.candidates import kind_of
from geoml.study.prepare import Study
from geoml.study.results.notices import data_notices


def opening_facts(study: Study) -> dict[str, Any]:
    spec, table = study.spec, study.table
    target = table.schema.target
    chosen = [
        spec.optimizer,
        spec.blend and spec.blend.optimizer,
        *(e.optimizer for e in spec.entries.values()),
    ]
    averages = study.partition.main.folds is not None
    return {
        "name": spec.name,
        "started": datetime.now().astimezone().isoformat(timespec="seconds"),
        "versions": library_versions(),
        "data": {
            "file": Path(spec.dataset.path).name,
            "rows": len(table.y),
            "synthetic": spec.dataset.synthetic,
            "source": spec.dataset.source,
            "target": target.name,
            "target_label": target.label,
            "unit": target.unit,
            "name_column": table.name_column,
            "by": table.by,
            "text_columns": [str(name) for name, column in table.frame.items() if column.dtype.kind == "O"],
        },
        "kinds": {
            label: {"title": kind_of(entry).title, "final": kind_of(entry).final if averages else "refit"}
            for label, entry in spec.entries.items()
        },
        "optimizers": {each.name: ALGORITHMS[each.name].title for each in chosen if each},
        "notices": list(data_notices(study)),
    }
