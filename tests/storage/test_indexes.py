import hashlib

import numpy as np
import safetensors.numpy

from vidann.storage import codec
from vidann.storage.indexes import save_arrays
from vidann.storage.objects import FolderStore
from vidann.storage.snapshots import part_key


def test_a_part_is_saved_whole_under_its_checksum_with_every_array_aligned(tmp_path):
    arrays = {
        "flags": np.array([True, False, True]),
        "nothing": np.empty((0, 3), np.float32),
        "numbers": np.arange(700_001),
        "tiles": np.arange(192, dtype=np.uint8).reshape(64, 3).T,
    }
    objects = FolderStore(tmp_path)
    checksum = save_arrays(objects, "one", "root", arrays)["root"]
    data = objects.get(part_key("one", "root", checksum))
    assert hashlib.sha256(data).hexdigest() == checksum
    np.testing.assert_equal(safetensors.numpy.load(data), arrays)
    start = np.frombuffer(data, np.uint8).ctypes.data
    offsets = {name: array.ctypes.data - start for name, array in codec.decode(data).items()}
    assert (offsets["tiles"] % 64, offsets["numbers"] % 8) == (0, 0)
