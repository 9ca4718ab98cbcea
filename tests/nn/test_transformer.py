import numpy as np
import pytest

import oarlock as ol
from oarlock import jit, nn
from tests.jit.agreement import agree, const, var

RNG = np.random.default_rng(0)
SOURCE, TARGET = const(RNG.normal(size=(2, 5, 4))), const(RNG.normal(size=(2, 3, 4)))
CAUSAL = ol.tril(ol.ones([3, 3], "bool"))


def assert_close(found, expected):
    assert found.shape == expected.shape
    np.testing.assert_allclose(found.numpy(), expected.numpy(), 1e-9, 1e-12)


def transformer(**options):
    return nn.Transformer(4, 2, 2, 2, 6, **options).astype("float64").eval()


@pytest.mark.parametrize("before", [False, True])
def test_a_decoder_layer_is_its_three_parts(before):
    layer = nn.TransformerDecoderLayer(4, 2, 6, 0.0, "elu", normalize_before=before)
    for parameter in layer.astype("float64").parameters():
        parameter.set_value(RNG.normal(size=parameter.shape))
    visible = ol.to_tensor([1, 1, 0, 1, 0])
    parts = {
        layer.norm1: lambda x: layer.self_attn(x, attn_mask=CAUSAL),
        layer.norm2: lambda x: layer.cross_attn(x, SOURCE, SOURCE, visible),
        layer.norm3: lambda x: layer.linear2(nn.functional.elu(layer.linear1(x))),
    }
    x = TARGET
    for norm, part in parts.items():
        x = x + part(norm(x)) if before else norm(x + part(x))
    assert_close(layer(TARGET, SOURCE, CAUSAL, visible), x)


def decode(decoder, target, memory):
    cache, outputs = decoder.gen_cache(memory), []
    for step in range(target.shape[1]):
        output, cache = decoder(target[:, step : step + 1], memory, cache=cache)
        outputs.append(output)
    return ol.concat(outputs, 1)


@pytest.mark.parametrize("before", [False, True])
def test_decoding_with_a_cache_equals_a_causal_mask(before):
    model = transformer(normalize_before=before)
    mask = model.generate_square_subsequent_mask(3)
    assert mask.tolist() == [[0, -np.inf, -np.inf], [0, 0, -np.inf], [0, 0, 0]]
    expected = model(SOURCE, TARGET, tgt_mask=mask)
    assert_close(decode(model.decoder, TARGET, model.encoder(SOURCE)), expected)


def test_an_encoder_goes_on_from_its_cache():
    encoder = transformer().encoder
    _, cache = encoder(TARGET[:, :2], CAUSAL[:2, :2], encoder.gen_cache(TARGET))
    last, cache = encoder(TARGET[:, 2:], cache=cache)
    assert_close(last, encoder(TARGET, CAUSAL)[:, 2:])
    assert [each.k.shape for each in cache] == [[2, 2, 3, 2]] * 2


def test_caches_can_be_grouped_by_kind():
    grown, fixed = transformer().decoder.gen_cache(SOURCE, do_zip=True)
    assert [type(each) for each in grown] == [nn.MultiHeadAttention.Cache] * 2
    assert [each.v.shape for each in fixed] == [[2, 2, 5, 2]] * 2


def test_decoding_converts_for_any_length():
    decoder = transformer().decoder
    calls = [(var(TARGET), var(SOURCE)), (var(TARGET[:1, :2]), var(SOURCE[:1, :3]))]
    specs = [jit.InputSpec([None, None, 4], "float64")] * 2
    agree(lambda target, memory: decode(decoder, target, memory), calls, input_spec=specs)


def test_a_cache_goes_into_and_out_of_a_converted_step():
    decoder = transformer().decoder
    step = jit.to_static(lambda x, cache: decoder(x, SOURCE, cache=cache))
    _, cache = step(TARGET[:, :1], decoder.gen_cache(SOURCE))
    output, cache = step(TARGET[:, 1:2], cache)
    assert_close(output, decoder(TARGET, SOURCE, CAUSAL)[:, 1:2])
    assert isinstance(cache[0][1], nn.MultiHeadAttention.StaticCache)


def test_attention_gives_its_weights_before_its_cache():
    attention = nn.MultiHeadAttention(4, 2, need_weights=True).astype("float64")
    mask = ol.tril(ol.ones([3, 3], "bool"), -1)
    output, weights, cache = attention(TARGET, attn_mask=mask, cache=attention.gen_cache(TARGET))
    assert_close(weights.sum(-1), const([[[0, 1, 1]] * 2] * 2))
    assert not ol.triu(weights).any()
    assert_close(cache.v, attention.compute_kv(TARGET, TARGET)[1])
    attention.need_weights = False
    assert_close(output, attention(TARGET, attn_mask=mask))


def test_lists_of_attrs_go_to_their_parts_and_layers_start_apart():
    model = transformer(bias_attr=[nn.initializer.Constant(value) for value in (1, 2, 3)])
    encoder, decoder = model.encoder.layers[1], model.decoder.layers[1]
    linears = [
        encoder.self_attn.q_proj,
        encoder.linear2,
        decoder.cross_attn.v_proj,
        decoder.linear1,
    ]
    assert [each.bias[0].item() for each in linears] == [1, 3, 2, 3]
    assert not ol.allclose(decoder.linear1.weight, model.decoder.layers[0].linear1.weight)


def test_a_custom_side_is_used():
    class Doubling(nn.Layer):
        def forward(self, src, src_mask):
            return 2 * src

    model = transformer(custom_encoder=Doubling())
    assert_close(model(SOURCE, TARGET), model.decoder(TARGET, 2 * SOURCE))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: transformer(activation="best"), ValueError, "must name a function"),
        (lambda: transformer(weight_attr=[]), ValueError, "1, 2 or 3 items"),
        (lambda: nn.TransformerDecoderLayer(4, 2, 6, bias_attr=[None]), ValueError, "3 items"),
        (lambda: transformer().encoder(SOURCE, cache=[]), ValueError, "one for each layer"),
        (lambda: transformer().encoder(SOURCE, cache=[(), ()]), TypeError, "must be a Cache"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
