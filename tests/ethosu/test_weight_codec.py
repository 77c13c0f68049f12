import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ethosu import mlw_codec
from ptesim.ethosu import NpuError
from ptesim.ethosu.weight_codec import decode_fast, decode_standard


def dense(decoded):
    weights = np.zeros(decoded.length, int)
    weights[decoded.positions] = decoded.values
    return weights.tolist()


@st.composite
def stretches(draw):
    """Weights whose range and share of zeros change along the way, as slices do."""
    rng, weights = np.random.default_rng(draw(st.integers(0, 1000))), []
    for _ in range(draw(st.integers(1, 4))):
        count, top = draw(st.integers(1, 1500)), draw(st.sampled_from([1, 3, 15, 100, 255]))
        values = rng.integers(-top, top + 1, count) // rng.integers(
            1, draw(st.integers(2, 9)), count
        )
        kept = rng.random(count) < draw(st.sampled_from([1, 0.5, 0.1, 0.004]))
        weights += (values * kept).tolist()
    return weights


@given(stretches())
def test_decodes_what_vela_encodes(weights):
    assert dense(decode_standard(bytes(mlw_codec.encode(weights)))) == weights


def test_a_long_run_of_zeros_is_not_stored():
    weights = [5, *[0] * 300_000, -7, 0]
    decoded = decode_standard(bytes(mlw_codec.encode(weights)))
    assert decoded.length == len(weights)
    assert (decoded.positions.tolist(), decoded.values.tolist()) == ([0, 300_001], [5, -7])


def test_a_truncated_stream_is_an_error_not_an_exit():
    data = bytes(mlw_codec.encode(list(range(-200, 200))))
    for length in range(1, len(data) - 16):
        with pytest.raises(NpuError, match="the weight stream is damaged"):
            decode_standard(data[:length])


@given(st.binary(max_size=300), st.sampled_from([decode_standard, decode_fast]))
def test_any_bytes_decode_or_are_refused(data, decoder):
    with contextlib.suppress(NpuError):
        decoded = decoder(data)
        assert decoded.values.all()
        assert (np.diff(decoded.positions, append=decoded.length) > 0).all()


@pytest.mark.parametrize(
    ("header", "body", "weights"),
    [
        (1 | 0xFE << 104, b"\x7f\x80", [129, -126]),  # raw bytes, less an offset of -2
        (2 | 6 << 112 | 9 << 121, b"\x24", [3, -4, 0, 3]),  # two-bit indices
        (510 << 247 | 511 << 112, b"\xf0", [-255, 255]),  # four-bit indices
    ],
)
def test_fast_format(header, body, weights):
    assert dense(decode_fast(header.to_bytes(32, "little") + body)) == weights
