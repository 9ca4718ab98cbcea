"""One instance of each public layer, and inputs for it."""

import functools

import numpy as np

from oarlock import nn
from tests.ops.case import data, uniform

ROWS, OTHER_ROWS = data(3, 4), data(3, 4, seed=1)
SIGNALS, IMAGES = data(2, 2, 4), data(2, 2, 5, 6)
VOLUMES = data(2, 2, 2, 3, 2)
CHANCES, OTHER_CHANCES = uniform(0.1, 0.9, 3, 4), uniform(0.1, 0.9, 3, 4, seed=1)
CLASSES = np.array([3, 0, 1])
SPELLINGS = np.array([[1, 2], [3, 0]], "int32")
LENGTHS = np.array([5, 3]), np.array([2, 1])


class Chain(nn.Layer):
    """Uses the containers that cannot be called themselves. The stored pickle names it."""

    def __init__(self, parts):
        super().__init__()
        self.parts = parts

    def forward(self, x):
        for entry in self.parts:
            part = self.parts[entry] if isinstance(entry, str) else entry
            x = part(x) if isinstance(part, nn.Layer) else x * part
        return x


def encoder_layer():
    return nn.TransformerEncoderLayer(4, 2, 3, activation="gelu")


def decoder_layer():
    return nn.TransformerDecoderLayer(4, 2, 3, normalize_before=True)


class Sums(nn.RNNCellBase):
    state_shape = (4,)

    def forward(self, inputs):
        return inputs + self.get_initial_states(inputs, init_value=1.0)


def unpooling(rank, x):
    """Each element goes to the first place of its window."""
    places = np.arange(2**rank * x[0, 0].size).reshape([2 * size for size in x.shape[2:]])
    indices = np.broadcast_to(places[(slice(None, None, 2),) * rank], x.shape).astype("int32")
    return layer(functools.partial(getattr(nn, f"MaxUnPool{rank}D"), 2), x, indices)


def layer(make, *inputs):
    return make, inputs


ACTIVATIONS = """ELU GELU Hardsigmoid Hardswish Hardtanh Identity LeakyReLU LogSigmoid LogSoftmax
    Mish ReLU ReLU6 Sigmoid Silu Softmax Softplus Tanh CELU GLU Hardshrink PReLU SELU Softshrink
    Softsign Swish Tanhshrink ThresholdedReLU AlphaDropout FeatureAlphaDropout RReLU""".split()

LAYERS = {
    **{name: layer(getattr(nn, name), ROWS) for name in ACTIVATIONS},
    "AdaptiveAvgPool1D": layer(lambda: nn.AdaptiveAvgPool1D(3), SIGNALS),
    "AdaptiveAvgPool2D": layer(lambda: nn.AdaptiveAvgPool2D([None, 2]), IMAGES),
    "AdaptiveMaxPool2D": layer(lambda: nn.AdaptiveMaxPool2D(2), IMAGES),
    "AvgPool1D": layer(lambda: nn.AvgPool1D(2), SIGNALS),
    "AvgPool2D": layer(lambda: nn.AvgPool2D(2, padding="SAME"), IMAGES),
    "BCELoss": layer(nn.BCELoss, CHANCES, OTHER_CHANCES),
    "BCEWithLogitsLoss": layer(nn.BCEWithLogitsLoss, ROWS, CHANCES),
    "BatchNorm1D": layer(lambda: nn.BatchNorm1D(2), SIGNALS),
    "BatchNorm2D": layer(lambda: nn.BatchNorm2D(2), IMAGES),
    "Conv1D": layer(lambda: nn.Conv1D(2, 3, 2, padding=1, padding_mode="reflect"), SIGNALS),
    "Conv2D": layer(lambda: nn.Conv2D(2, 3, 2, padding="SAME"), IMAGES),
    "CrossEntropyLoss": layer(nn.CrossEntropyLoss, ROWS, CLASSES),
    "Dropout": layer(nn.Dropout, ROWS),
    "Dropout2D": layer(nn.Dropout2D, IMAGES),
    "Embedding": layer(lambda: nn.Embedding(4, 2), CLASSES),
    "Flatten": layer(nn.Flatten, IMAGES),
    "KLDivLoss": layer(lambda: nn.KLDivLoss("batchmean"), ROWS, CHANCES),
    "L1Loss": layer(nn.L1Loss, ROWS, OTHER_ROWS),
    "Layer": layer(lambda: Chain(()), ROWS),
    "LayerDict": layer(lambda: Chain(nn.LayerDict({"first": nn.Linear(4, 2)})), ROWS),
    "LayerList": layer(lambda: Chain(nn.LayerList([nn.Linear(4, 2), nn.Tanh()])), ROWS),
    "LayerNorm": layer(lambda: nn.LayerNorm(4), ROWS),
    "Linear": layer(lambda: nn.Linear(4, 2), ROWS),
    "MSELoss": layer(nn.MSELoss, ROWS, OTHER_ROWS),
    "MaxPool1D": layer(lambda: nn.MaxPool1D(2), SIGNALS),
    "MaxPool2D": layer(lambda: nn.MaxPool2D(2), IMAGES),
    "MultiHeadAttention": layer(lambda: nn.MultiHeadAttention(4, 2, dropout=0.5), SIGNALS),
    "NLLLoss": layer(nn.NLLLoss, ROWS, CLASSES),
    "ParameterList": layer(lambda: Chain(nn.ParameterList(nn.Linear(1, 4).parameters()[:1])), ROWS),
    "Sequential": layer(lambda: nn.Sequential(nn.Linear(4, 2), nn.ReLU()), ROWS),
    "SmoothL1Loss": layer(nn.SmoothL1Loss, ROWS, OTHER_ROWS),
    **{
        f"{kind}Pad{rank}D": layer(
            functools.partial(getattr(nn, f"{kind}Pad{rank}D"), 1, *[2.0] * (kind == "Constant")), x
        )
        for kind in ("", "Circular", "Constant", "Reflection", "Replication", "Zero")
        for rank, x in enumerate([SIGNALS, IMAGES, VOLUMES], 1)
    },
    "BatchNorm": layer(lambda: nn.BatchNorm(2, "relu"), IMAGES),
    "BatchNorm3D": layer(lambda: nn.BatchNorm3D(2), VOLUMES),
    "SyncBatchNorm": layer(lambda: nn.SyncBatchNorm(2), IMAGES),
    "Bilinear": layer(lambda: nn.Bilinear(4, 4, 2), ROWS, OTHER_ROWS),
    "CosineSimilarity": layer(nn.CosineSimilarity, ROWS, OTHER_ROWS),
    "ParameterDict": layer(lambda: Chain(nn.ParameterDict({"w": nn.Linear(1, 4).weight})), ROWS),
    "Unflatten": layer(lambda: nn.Unflatten(1, [2, -1]), ROWS),
    "ChannelShuffle": layer(lambda: nn.ChannelShuffle(2), IMAGES),
    "Conv1DTranspose": layer(lambda: nn.Conv1DTranspose(2, 3, 2, 2), SIGNALS),
    "Conv2DTranspose": layer(lambda: nn.Conv2DTranspose(2, 3, 3, 2, 1, 1), IMAGES),
    "CosineEmbeddingLoss": layer(nn.CosineEmbeddingLoss, ROWS, OTHER_ROWS, np.array([1, -1, 1])),
    "Conv3D": layer(lambda: nn.Conv3D(2, 3, 2, padding=1, padding_mode="replicate"), VOLUMES),
    "Fold": layer(lambda: nn.Fold([3, 2], [2, 1]), SIGNALS),
    "Unfold": layer(lambda: nn.Unfold(2, 2, 1), IMAGES),
    "Dropout3D": layer(nn.Dropout3D, VOLUMES),
    "GaussianNLLLoss": layer(nn.GaussianNLLLoss, ROWS, OTHER_ROWS, CHANCES),
    "GroupNorm": layer(lambda: nn.GroupNorm(1, 2), IMAGES),
    "HingeEmbeddingLoss": layer(nn.HingeEmbeddingLoss, ROWS, np.sign(OTHER_ROWS)),
    "InstanceNorm1D": layer(lambda: nn.InstanceNorm1D(2), SIGNALS),
    "InstanceNorm2D": layer(lambda: nn.InstanceNorm2D(2), IMAGES),
    "InstanceNorm3D": layer(lambda: nn.InstanceNorm3D(2), VOLUMES),
    "LocalResponseNorm": layer(lambda: nn.LocalResponseNorm(2, 0.5), IMAGES),
    "MarginRankingLoss": layer(nn.MarginRankingLoss, ROWS, CHANCES, np.sign(OTHER_ROWS)),
    "Maxout": layer(lambda: nn.Maxout(2), IMAGES),
    "MultiLabelSoftMarginLoss": layer(nn.MultiLabelSoftMarginLoss, ROWS, CHANCES),
    "MultiMarginLoss": layer(nn.MultiMarginLoss, ROWS, CLASSES),
    "PairwiseDistance": layer(nn.PairwiseDistance, ROWS, OTHER_ROWS),
    "PixelShuffle": layer(lambda: nn.PixelShuffle(2), data(1, 4, 2, 2)),
    "PixelUnshuffle": layer(lambda: nn.PixelUnshuffle(2), data(1, 4, 2, 2)),
    "PoissonNLLLoss": layer(nn.PoissonNLLLoss, ROWS, CHANCES),
    "SoftMarginLoss": layer(nn.SoftMarginLoss, ROWS, np.sign(OTHER_ROWS)),
    "TripletMarginLoss": layer(nn.TripletMarginLoss, ROWS, OTHER_ROWS, CHANCES),
    "Upsample": layer(lambda: nn.Upsample(scale_factor=1.5, mode="bicubic"), IMAGES),
    "UpsamplingBilinear2D": layer(lambda: nn.UpsamplingBilinear2D([7, 7]), IMAGES),
    "UpsamplingNearest2D": layer(lambda: nn.UpsamplingNearest2D(scale_factor=2), IMAGES),
    "BiRNN": layer(lambda: nn.BiRNN(nn.LSTMCell(4, 2), nn.LSTMCell(4, 2)), SIGNALS),
    "GRU": layer(lambda: nn.GRU(4, 2), SIGNALS),
    "GRUCell": layer(lambda: nn.GRUCell(4, 2), ROWS),
    "LSTM": layer(lambda: nn.LSTM(4, 2, 2, dropout=0.5), SIGNALS),
    "LSTMCell": layer(lambda: nn.LSTMCell(4, 2), ROWS),
    "RNN": layer(lambda: nn.RNN(nn.SimpleRNNCell(4, 2), is_reverse=True), SIGNALS),
    "RNNCellBase": layer(Sums, ROWS),
    "SimpleRNN": layer(lambda: nn.SimpleRNN(4, 2, time_major=True), SIGNALS),
    "SimpleRNNCell": layer(lambda: nn.SimpleRNNCell(4, 2), ROWS),
    "Transformer": layer(lambda: nn.Transformer(4, 2, 1, 1, 3), SIGNALS, SIGNALS),
    "TransformerDecoder": layer(
        lambda: nn.TransformerDecoder(decoder_layer(), 2), SIGNALS, SIGNALS
    ),
    "TransformerDecoderLayer": layer(decoder_layer, SIGNALS, SIGNALS),
    "TransformerEncoder": layer(lambda: nn.TransformerEncoder(encoder_layer(), 2), SIGNALS),
    "TransformerEncoderLayer": layer(encoder_layer, SIGNALS),
    "AdaptiveAvgPool3D": layer(lambda: nn.AdaptiveAvgPool3D([None, 2, 1]), VOLUMES),
    "AdaptiveMaxPool1D": layer(lambda: nn.AdaptiveMaxPool1D(3, return_mask=True), SIGNALS),
    "AdaptiveMaxPool3D": layer(lambda: nn.AdaptiveMaxPool3D(2), VOLUMES),
    "AvgPool3D": layer(lambda: nn.AvgPool3D(2, 1, 1), VOLUMES),
    "MaxPool3D": layer(lambda: nn.MaxPool3D(2, 1, 1, True), VOLUMES),
    "FractionalMaxPool2D": layer(lambda: nn.FractionalMaxPool2D(3, random_u=0.4), IMAGES),
    "FractionalMaxPool3D": layer(lambda: nn.FractionalMaxPool3D(2, 1, 0.4), VOLUMES),
    "LPPool1D": layer(lambda: nn.LPPool1D(2, 2), SIGNALS),
    "LPPool2D": layer(lambda: nn.LPPool2D(2, 3, 2, 1), IMAGES),
    **{f"MaxUnPool{n}D": unpooling(n, x) for n, x in enumerate([SIGNALS, IMAGES, VOLUMES], 1)},
    "Conv3DTranspose": layer(lambda: nn.Conv3DTranspose(2, 3, 3, 2, 1, 1), VOLUMES),
    "Softmax2D": layer(nn.Softmax2D, IMAGES),
    "SpectralNorm": layer(lambda: nn.SpectralNorm([2, 2, 4], 1, 2), SIGNALS),
    "CTCLoss": layer(nn.CTCLoss, data(5, 2, 4), SPELLINGS, *LENGTHS),
    "RNNTLoss": layer(
        nn.RNNTLoss, data(2, 5, 3, 4), SPELLINGS, *(each.astype("int32") for each in LENGTHS)
    ),
    "HSigmoidLoss": layer(lambda: nn.HSigmoidLoss(4, 4), ROWS, CLASSES),
    "AdaptiveLogSoftmaxWithLoss": layer(
        lambda: nn.AdaptiveLogSoftmaxWithLoss(4, 5, [2], div_value=2.0), ROWS, CLASSES
    ),
    "MultiLabelMarginLoss": layer(nn.MultiLabelMarginLoss, ROWS, np.array([[3, 0, -1, 1]] * 3)),
    "TripletMarginWithDistanceLoss": layer(
        nn.TripletMarginWithDistanceLoss, ROWS, OTHER_ROWS, CHANCES
    ),
}
# A second name of a class shares its case.
LAYERS |= {
    name: LAYERS[value.__name__]
    for name, value in vars(nn).items()
    if isinstance(value, type) and value.__name__ in LAYERS
}
