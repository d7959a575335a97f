"""Our decoder against `omfiles`, which writes the synthetic files and reads them too."""

import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from omfiles import OmFileReader, OmFileWriter  # noqa: TID251
from soilcast.plugin.engine.read.meteo.bucket import unpack
from soilcast.plugin.engine.read.meteo.bucket.omfile import OmFile
from soilcast.plugin.engine.read.meteo.service import DamagedError


class Bytes:
    """A file in memory, with `hole` zeros after its first three bytes."""

    def __init__(self, data, hole=0):
        self.data, self.hole, self.size, self.tail = data, hole, len(data) + hole, data[-24:]

    def known(self, parts):
        return {}

    def fetch(self, spans):
        assert all(0 <= start < end <= self.size for start, end in spans.values())
        return {part: self.data[start - self.hole : end - self.hole] for part, (start, end) in spans.items()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("om")


def written(folder, values, blocks, scale=20.0, offset=0.0):
    """The file's bytes, and what omfiles reads from it."""
    path = str(folder / "file.om")
    writer = OmFileWriter(path)
    options = {"scale_factor": scale, "add_offset": offset, "compression": "pfor_delta_2d_int16"}
    writer.close(writer.write_array(values.astype(np.float32), chunks=list(blocks), name="", **options))
    return (folder / "file.om").read_bytes(), theirs(path)


def theirs(path):
    with OmFileReader(str(path)) as reader:
        return np.reshape(reader[...], reader.shape)


def ours(data, hole=0):
    file = OmFile(Bytes(data, hole))
    return file.series(np.arange(np.prod(file.shape[:-1])), 0, file.shape[-1]).reshape(file.shape)


def same(a, b):
    return a.dtype == b.dtype and np.array_equal(a.view(np.uint32), b.view(np.uint32))


def synthetic(random, shape):
    """Smooth, flat, spiky, gappy and wild stretches, so that every kind of frame comes up."""
    size = np.prod(shape)
    values = random.uniform(-50, 50) + random.normal(0, random.choice([0, 0.02, 0.3, 5]), size).cumsum()
    values += random.choice([0, 0.05, 1]) * np.arange(size)
    spikes = random.random(size) < random.choice([0, 0.01, 0.05, 0.3, 1])
    values[spikes] += random.normal(0, random.choice([3, 60, 900]), spikes.sum())
    values[random.random(size) < random.choice([0, 0, 0.02, 0.5, 1])] = np.nan
    return values.reshape(shape)


def root_of(data):
    return struct.unpack("<Q", data[-16:-8])[0]


def offsets_of(data):
    file = OmFile(Bytes(data))
    return list(file._offsets(set(range(file._count + 1))).values())


def as_old(data):
    """The same blocks under the old header."""
    root, offsets = root_of(data), offsets_of(data)
    header = b"OM\x02\x00" + data[root + 32 : root + 36] + data[root + 40 : root + 72]
    return header + (np.array(offsets[1:], "<u8") - offsets[0]).tobytes() + data[offsets[0] : offsets[-1]]


def test_a_worked_example():
    block = unpack.unpack_block(bytes.fromhex("80c8830d4cccffff437fb21315"), 2, 4)
    assert block.tolist() == [[200, 201, 204, 32767], [202, 202, 206, 190]]


@settings(max_examples=300)
@given(st.integers(0, 2**32))
def test_it_equals_omfiles_bit_for_bit(folder, seed):
    random = np.random.default_rng(seed)
    shape = [*random.integers(1, 14, random.integers(1, 3)), random.integers(1, 400)]
    blocks = [random.integers(1, each + 1) for each in shape]
    scale, offset = random.choice([1, 10, 20, 1000, 0.1]), random.choice([0, 0, -273.15, 7])
    data, expected = written(folder, synthetic(random, shape), blocks, scale, offset)
    assert same(ours(data), expected)
    cells = random.integers(0, np.prod(shape[:-1]), 5)
    first, last = sorted(random.integers(0, shape[-1], 2).tolist())
    part = expected.reshape(-1, shape[-1])[cells, first : last + 1]
    assert same(OmFile(Bytes(data)).series(cells, first, last + 1), part)
    if len(shape) == 2:
        cells = random.integers(0, expected.size, 50)
        assert same(OmFile(Bytes(data)).field(cells), expected.ravel()[cells])
    if len(shape) == 2 and not offset:
        (folder / "old.om").write_bytes(as_old(data))
        assert same(ours(as_old(data)), theirs(folder / "old.om"))


def test_the_synthetic_values_bring_up_every_kind_of_frame(folder):
    seen = set()
    for seed in range(150):
        for length in (100, 129):
            data, expected = written(folder, synthetic(np.random.default_rng(seed), (1, length)), (1, length))
            assert same(ours(data), expected)
            block = data[offsets_of(data)[0] :]
            seen.add((length, block[1 + (block[0] >= 128) + (block[0] >= 192)] >> 6))
    assert len(seen) == 8


@pytest.mark.parametrize("count", [63, 64, 65, 127, 128, 1000])
def test_index_groups_with_blocks_of_very_different_sizes(folder, count):
    random = np.random.default_rng(count)
    values = random.normal(0, 300, (count, 600))
    values[random.random(count) < 0.9] = np.nan
    data, expected = written(folder, values, (1, 600))
    assert same(ours(data), expected)


def with_index(data, index, hole=0):
    """A small file with another index, and with room for `hole` bytes before its block."""
    root, body = root_of(data), data[: offsets_of(data)[-1]].ljust(64, b"\0")
    header = data[root : root + 8] + struct.pack("<QQ", 32, 64 + hole) + data[root + 24 : -16]
    return body + index.ljust(32, b"\0") + header + struct.pack("<Q", 96 + hole) + data[-8:]


@pytest.mark.parametrize(
    ("start", "packed"),
    [
        (0x1234, "9234"),
        (0x123456, "d25634"),
        (0x2345678, "e2345678"),
        (0x312345678, "f378563412"),
        (0x912345678, "f80978563412"),
    ],
)
def test_large_offsets(folder, start, packed):
    """One block, far into a sparse file."""
    data, expected = written(folder, np.arange(12.0).reshape(3, 4), (3, 4))
    moved = with_index(data, bytes.fromhex(packed) + bytes([8, offsets_of(data)[1] - 3]), start - 3)
    with (folder / "far.om").open("wb") as file:
        file.write(moved[:3])
        file.seek(start)
        file.write(moved[3:])
    reference = theirs(folder / "far.om")
    (folder / "far.om").unlink()
    assert same(reference, expected)
    assert same(ours(moved, start - 3), expected)


@pytest.mark.parametrize("extra", ["{0:02x}", "f9{0:02x}0000", "fa{0:02x}000000", "ff{0:02x}00000000000000"])
def test_long_forms_of_an_extra(folder, extra):
    data, expected = written(folder, np.arange(12.0).reshape(3, 4), (3, 4))
    data = with_index(data, bytes.fromhex(f"034001{extra.format(offsets_of(data)[1] - 3)}00"))
    (folder / "extra.om").write_bytes(data)
    assert same(theirs(folder / "extra.om"), expected)
    assert same(ours(data), expected)


@pytest.mark.parametrize("index", ["030800", "0308ff", "0010ffff", "01080a", "033f", "fe", "0340010005"])
def test_offsets_must_rise_and_stay_among_the_blocks(folder, index):
    data, _ = written(folder, np.arange(12.0).reshape(3, 4), (3, 4))
    with pytest.raises(DamagedError, match="damaged index"):
        ours(with_index(data, bytes.fromhex(index)))


@pytest.fixture(scope="module", params=["new", "old"])
def sample(request, folder):
    values = np.concatenate([synthetic(np.random.default_rng(seed), (2, 70)) for seed in range(8)])
    data, _ = written(folder, values, (2, 70))
    return as_old(data) if request.param == "old" else data


def test_every_cut_is_refused(sample):
    for size in range(len(sample)):
        with pytest.raises(DamagedError):
            ours(sample[:size])


@pytest.mark.parametrize("field", [*range(8, 32, 8), *range(40, 72, 8), -16, -8])
@pytest.mark.parametrize("lie", [0, 2**31, 2**63, 2**64 - 1])
def test_lies_about_sizes_and_offsets_are_refused(folder, field, lie):
    data, _ = written(folder, np.random.default_rng(0).normal(0, 9, (300, 300)), (6, 50))
    at = root_of(data) + field if field > 0 else len(data) + field
    with pytest.raises(DamagedError):
        OmFile(Bytes(data[:at] + struct.pack("<Q", lie) + data[at + 8 :])).series(np.arange(20), 0, 300)


@pytest.mark.parametrize("change", [(0, b"\x15"), (1, b"\x03"), (32, bytes(4)), (32, b"\0\0\xc0\x7f")])
def test_other_packings_and_senseless_scales_are_refused(folder, change):
    data, _ = written(folder, np.zeros((3, 4)), (3, 4))
    at = root_of(data) + change[0]
    with pytest.raises(DamagedError):
        ours(data[:at] + change[1] + data[at + len(change[1]) :])


@settings(max_examples=500)
@given(st.integers(0, 2**32))
def test_a_flipped_bit_is_refused_or_harms_nothing_else(sample, seed):
    """The format has no checksum, so a flip among the packed values cannot be seen."""
    random, data = np.random.default_rng(seed), bytearray(sample)
    data[random.integers(len(data))] ^= 1 << random.integers(8)
    try:
        file = OmFile(Bytes(bytes(data)))
        assert file.shape != (16, 70) or file.series(np.arange(16), 0, 70).shape == (16, 70)
    except DamagedError:
        pass


def test_a_block_takes_exactly_its_bytes_and_reads_no_others(folder, monkeypatch):
    """As plain Python, where an index beyond an array raises."""
    for name, kernel in vars(unpack).copy().items():
        if hasattr(kernel, "py_func"):
            monkeypatch.setattr(unpack, name, kernel.py_func)
    monkeypatch.setattr(np, "frombuffer", lambda data, kind: np.array(list(data), np.int64))
    for seed in range(40):
        random = np.random.default_rng(seed)
        data, _ = written(folder, synthetic(random, (1, 140)), (1, 140))
        block = data[slice(*offsets_of(data))]
        assert unpack.unpack_block(block + b"\0", 1, 140) is None
        assert all(unpack.unpack_block(block[:size], 1, 140) is None for size in range(len(block)))
        for _ in range(20):
            damaged = bytearray(block)
            damaged[random.integers(len(block))] = random.integers(256)
            unpack.unpack_offsets(bytes(damaged), 64)
            unpack._integers(np.array(list(damaged)), 16, np.zeros(128, int), np.zeros(140, int))
