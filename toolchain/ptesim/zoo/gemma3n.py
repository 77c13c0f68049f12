"""The layers of Gemma 3n, as transformers defines them, in a tiny configuration.

Weights are random. Each layer is called as the whole model calls it.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from ptesim.model import Model
from ptesim.zoo.extras import from_transformers
from ptesim.zoo.synthetic import seeded

_layers = from_transformers("gemma3n.modeling_gemma3n")

_WIDTH = 16
_TOKENS = 8
_STREAMS = 2
_PER_LAYER_WIDTH = 8
_CALIBRATION_SAMPLES = 16
# A finite mask, since one of -inf leaves quantized attention scores no resolution.
_MASKED = -20.0

_TEXT = _layers.Gemma3nTextConfig(
    hidden_size=_WIDTH,
    intermediate_size=2 * _WIDTH,
    num_hidden_layers=1,
    num_attention_heads=2,
    num_key_value_heads=1,
    head_dim=8,
    hidden_size_per_layer_input=_PER_LAYER_WIDTH,
    altup_num_inputs=_STREAMS,
    num_kv_shared_layers=0,
    laurel_rank=8,
    attn_implementation="eager",
)
_AUDIO = _layers.Gemma3nAudioConfig(
    input_feat_size=_WIDTH,
    hidden_size=_WIDTH,
    conf_attention_chunk_size=4,
    conf_attention_context_left=3,
    conf_num_attention_heads=2,
    conf_num_hidden_layers=1,
    conf_conv_kernel_size=3,
    conf_reduction_factor=2,
    sscp_conv_channel_size=(8, 4),
    # The quantizer gives a clamp's input the range of its limits, by default 1e10.
    gradient_clipping=4.0,
)
_SEQUENCE = (1, _TOKENS, _WIDTH)
_STACKED = (_STREAMS, *_SEQUENCE)
_SPECTROGRAM = (1, 4 * _TOKENS, _WIDTH)


class _Call(nn.Module):
    """A layer with the code that calls it."""

    def __init__(self, layer: nn.Module, call: Callable[..., Any]) -> None:
        super().__init__()
        self.layer, self.call = layer, call

    def forward(self, *inputs: Tensor) -> Any:
        return self.call(self.layer, *inputs)


def _model(layer: nn.Module, *inputs: tuple[int, ...] | Tensor) -> Model:
    """An input is a shape to fill at random, or a tensor that every sample shares."""
    # transformers starts some scales at 0 or 1, where a wrong or missing product would not show.
    for parameter in layer.parameters():
        if parameter.ndim == 1:
            nn.init.uniform_(parameter, 0.5, 1.0)
        else:
            nn.init.normal_(parameter, std=parameter[0].numel() ** -0.5)
    first, second, *calibration = (
        tuple(each if isinstance(each, Tensor) else torch.rand(each) * 2 - 1 for each in inputs)
        for _ in range(2 + _CALIBRATION_SAMPLES)
    )
    return Model(layer.eval(), first, cases=[second], calibration=calibration)


def _padding(frames: int) -> Tensor:
    """Marks the last quarter of the frames."""
    return torch.arange(frames)[None] >= frames * 3 // 4


def _no_padding(frames: int) -> Tensor:
    """A conformer block zeroes padded frames and then normalizes them, by a factor of 1,000.

    One int8 range cannot hold that and the factors of the real frames.
    """
    return torch.zeros(1, frames, dtype=torch.bool)


def _positions() -> tuple[Tensor, ...]:
    """The rotary cosines and sines, and a causal mask."""
    rotary = _layers.Gemma3nRotaryEmbedding(_TEXT)
    cos, sin = rotary(torch.zeros(()), torch.arange(_TOKENS)[None], _TEXT.layer_types[0])
    return cos, sin, torch.full((1, 1, _TOKENS, _TOKENS), _MASKED).triu(1)


def _keywords(cos: Tensor, sin: Tensor, mask: Tensor) -> dict[str, Any]:
    return {"position_embeddings": (cos, sin), "attention_mask": mask, "shared_kv_states": {}}


@seeded
def gemma3n_rms_norm() -> Model:
    return _model(_layers.Gemma3nRMSNorm(_WIDTH), _SEQUENCE)


@seeded
def gemma3n_laurel() -> Model:
    return _model(_layers.Gemma3nTextLaurelBlock(_TEXT), _SEQUENCE)


@seeded
def gemma3n_mlp() -> Model:
    return _model(_layers.Gemma3nTextMLP(_TEXT), _SEQUENCE)


@seeded
def gemma3n_altup() -> Model:
    def call(altup: Any, streams: Tensor, activated: Tensor) -> Any:
        return altup.scale_corrected_output(altup.correct(altup.predict(streams), activated))

    return _model(_Call(_layers.Gemma3nTextAltUp(_TEXT), call), _STACKED, _SEQUENCE)


@seeded
def gemma3n_attention() -> Model:
    def call(attention: Any, x: Tensor, *positions: Tensor) -> Any:
        return attention(x, **_keywords(*positions))[0]

    return _model(_Call(_layers.Gemma3nTextAttention(_TEXT, 0), call), _SEQUENCE, *_positions())


@seeded
def gemma3n_decoder_layer() -> Model:
    def call(decoder: Any, streams: Tensor, per_layer: Tensor, *positions: Tensor) -> Any:
        return decoder(streams, per_layer_input=per_layer, **_keywords(*positions))

    layer = _Call(_layers.Gemma3nTextDecoderLayer(_TEXT, 0), call)
    return _model(layer, _STACKED, (1, _TOKENS, _PER_LAYER_WIDTH), *_positions())


@seeded
def gemma3n_audio_attention() -> Model:
    return _model(_layers.Gemma3nAudioAttention(_AUDIO), _SEQUENCE, _padding(_TOKENS))


@seeded
def gemma3n_audio_group_norm() -> Model:
    return _model(_layers.Gemma3nAudioCumulativeGroupNorm(_WIDTH, (4,)), (1, _TOKENS, 4, _WIDTH))


@seeded
def gemma3n_audio_conv_block() -> Model:
    block = _layers.Gemma3nAudioSSCPConvBlock(_AUDIO, 0, _WIDTH, manual_padding=(1, 1, 0, 2))
    return _model(block, (1, 1, 2 * _TOKENS, _WIDTH))


@seeded
def gemma3n_audio_conv_projection() -> Model:
    return _model(_layers.Gemma3nAudioSubSampleConvProjection(_AUDIO), _SPECTROGRAM)


@seeded
def gemma3n_conformer_attention() -> Model:
    return _model(_layers.Gemma3nAudioConformerAttention(_AUDIO), _SEQUENCE, _padding(_TOKENS))


@seeded
def gemma3n_conformer_feed_forward() -> Model:
    return _model(_layers.Gemma3nAudioConformerFeedForward(_AUDIO), _SEQUENCE)


@seeded
def gemma3n_conformer_light_conv1d() -> Model:
    return _model(_layers.Gemma3nAudioConformerLightConv1d(_AUDIO), _SEQUENCE)


@seeded
def gemma3n_conformer_block() -> Model:
    return _model(_layers.Gemma3nAudioConformerBlock(_AUDIO), _SEQUENCE, _no_padding(_TOKENS))


@seeded
def gemma3n_audio_encoder() -> Model:
    def call(encoder: Any, spectrogram: Tensor, mask: Tensor) -> Any:
        return encoder(spectrogram, mask).last_hidden_state

    return _model(
        _Call(_layers.Gemma3nAudioEncoder(_AUDIO), call), _SPECTROGRAM, _no_padding(_SPECTROGRAM[1])
    )
