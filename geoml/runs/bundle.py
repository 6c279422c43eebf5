"""A record as two files' worth of bytes: JSON, and an .npz with one flat array for each dtype."""

import hashlib
import io
import json
import math
import zipfile
from collections import Counter, defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geoml.predictors import import_all
from geoml.records import pack, unpack


def encode(record: Any) -> tuple[bytes, bytes]:
    """The JSON holds the record, and for each of its arrays the place in the flat array of that dtype."""
    arrays: list[NDArray[Any]] = []
    packed = pack(record, arrays)
    # An ensemble holds the arrays of its members, which are stored once. Equal arrays are found by their
    # content, since whether they are one object depends on whether a fit came from the checkpoint.
    keys = [_content_key(array) for array in arrays]
    distinct = dict(zip(keys, arrays, strict=True))
    pieces: dict[str, list[NDArray[Any]]] = defaultdict(list)
    lengths: Counter[str] = Counter()
    places = {}
    for key, array in distinct.items():
        dtype = array.dtype.name
        places[key] = {"dtype": dtype, "start": lengths[dtype], "shape": array.shape}
        pieces[dtype].append(array.ravel())
        lengths[dtype] += array.size
    content = {"record": packed, "arrays": [places[key] for key in keys]}
    return json.dumps(content, ensure_ascii=False).encode(), _npz_bytes(pieces)


def decode(text: bytes, archive: bytes) -> Any:
    """The inverse of `encode`. It builds registered records and arrays of numbers, and nothing else."""
    import_all()
    content = json.loads(text)
    flat = _flat_arrays(archive)
    arrays = []
    for place in content["arrays"]:
        end = place["start"] + math.prod(place["shape"])
        arrays.append(flat[place["dtype"]][place["start"] : end].reshape(place["shape"]))
    return unpack(content["record"], arrays)


def _content_key(array: NDArray[Any]) -> tuple[str, tuple[int, ...], bytes]:
    return array.dtype.name, array.shape, hashlib.sha256(array.ravel().data).digest()


def _npz_bytes(pieces: dict[str, list[NDArray[Any]]]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for dtype, arrays in pieces.items():
            # A ZipInfo carries no clock time, so equal models are equal bytes.
            with archive.open(zipfile.ZipInfo(f"{dtype}.npy"), "w", force_zip64=True) as member:
                np.save(member, np.concatenate(arrays), allow_pickle=False)
    return buffer.getvalue()


def _flat_arrays(archive: bytes) -> dict[str, NDArray[Any]]:
    with zipfile.ZipFile(io.BytesIO(archive)) as members:
        # geoml does not compress, and a small compressed file could unpack to fill the memory.
        if sum(member.file_size for member in members.infolist()) > len(archive):
            raise ValueError("its arrays are larger than the file")
        return {
            name.removesuffix(".npy"): np.lib.format.read_array(members.open(name), allow_pickle=False)
            for name in members.namelist()
        }
