"""A record as two files' worth of bytes: JSON, and an .npz with one flat array for each dtype."""

import io
import json
import math
import zipfile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geoml.predictors import import_all
from geoml.records import pack, unpack


def encode(record: Any) -> tuple[bytes, bytes]:
    arrays: list[NDArray[Any]] = []
    packed = pack(record, arrays)
    pools: dict[str, list[NDArray[Any]]] = {}
    ends: dict[str, int] = {}
    places: dict[int, dict[str, Any]] = {}
    # An ensemble holds the very arrays of its members, which are stored once.
    for array in {id(array): array for array in arrays}.values():
        dtype = array.dtype.name
        places[id(array)] = {"dtype": dtype, "start": ends.get(dtype, 0), "shape": array.shape}
        pools.setdefault(dtype, []).append(array.ravel())
        ends[dtype] = ends.get(dtype, 0) + array.size
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for dtype, pool in pools.items():
            # A ZipInfo carries no clock time, so equal models are equal bytes.
            with archive.open(zipfile.ZipInfo(f"{dtype}.npy"), "w", force_zip64=True) as member:
                np.save(member, np.concatenate(pool), allow_pickle=False)
    text = json.dumps(
        {"record": packed, "arrays": [places[id(array)] for array in arrays]}, ensure_ascii=False
    )
    return text.encode(), buffer.getvalue()


def decode(text: bytes, archive: bytes) -> Any:
    """The inverse of `encode`. It builds registered records and arrays of numbers, and nothing else."""
    import_all()
    content = json.loads(text)
    with zipfile.ZipFile(io.BytesIO(archive)) as members:
        if sum(member.file_size for member in members.infolist()) > len(archive):
            raise ValueError("its arrays are larger than the file")
        pools = {
            name.removesuffix(".npy"): np.lib.format.read_array(members.open(name), allow_pickle=False)
            for name in members.namelist()
        }
    arrays = [
        pools[place["dtype"]][place["start"] :][: math.prod(place["shape"])].reshape(place["shape"])
        for place in content["arrays"]
    ]
    return unpack(content["record"], arrays)
