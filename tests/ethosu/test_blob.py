import subprocess
import sys

import pytest

from ptesim.ethosu import NpuConfig, NpuError, parse_blob, stream_config
from ptesim.pte.program import Program
from ptesim.pte.records import DelegateCall


@pytest.fixture(scope="module")
def program(repository):
    return Program.read(repository / "models" / "resnet8.u85.int8.pte")


@pytest.fixture(scope="module")
def data(program):
    return bytes(program.bytes_of(program.forward.delegates[0].data))


def test_a_delegate_that_executorch_wrote(program, data):
    blob = parse_blob(memoryview(data))
    (call,) = (step for step in program.forward.instructions if isinstance(step, DelegateCall))
    for record, index in zip(blob.inputs + blob.outputs, call.arguments, strict=True):
        tensor = program.forward.values[index]
        assert record.shape == (1,) * (6 - len(tensor.shape)) + tensor.shape
        assert (record.element_size, record.region) == (1, 1)
        assert record.offset + tensor.nbytes <= blob.scratch_bytes
    assert stream_config(data[blob.commands]) == NpuConfig("u85", 256)
    assert blob.weights.start % 16 == blob.commands.start % 16 == 0
    assert len(data[blob.weights]) > 50_000


def test_every_truncation_is_refused(data):
    for length in [*range(0, len(data), 997), len(data) - 1]:
        with pytest.raises(NpuError, match="Ethos-U delegate"):
            parse_blob(data[:length])


@pytest.mark.parametrize(
    ("block", "offset", "message"),
    [
        (b"vela_bin_stream", 0, "not an Ethos-U delegate"),
        (b"cmd_data", 0, "has no 'cmd_data' block"),
        (b"weight_data", 20, "keeps its 'weight_data' block outside itself"),
        (b"outputs\0", 32, "'outputs' block is not a list of 6-D tensors"),
    ],
)
def test_a_damaged_block(data, block, offset, message):
    damaged = bytearray(data)
    damaged[data.index(block) + offset] ^= 2
    with pytest.raises(NpuError, match=message):
        parse_blob(bytes(damaged))


def test_reading_a_delegate_loads_no_numpy():
    code = "import sys, ptesim.ethosu.blob; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
