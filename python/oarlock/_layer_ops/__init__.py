"""The functions of `nn.functional` that fit Paddle's arguments to an op's.

Stored pickles may name them here, so they stay importable from this package.
"""

from oarlock._layer_ops._batch_norm import batch_norm as batch_norm
from oarlock._layer_ops._convolution import conv1d as conv1d
from oarlock._layer_ops._convolution import conv2d as conv2d
from oarlock._layer_ops._dropout import dropout as dropout
from oarlock._layer_ops._dropout import dropout2d as dropout2d
from oarlock._layer_ops._padding import pad as pad
from oarlock._layer_ops._pooling import adaptive_avg_pool1d as adaptive_avg_pool1d
from oarlock._layer_ops._pooling import adaptive_avg_pool2d as adaptive_avg_pool2d
from oarlock._layer_ops._pooling import adaptive_max_pool2d as adaptive_max_pool2d
from oarlock._layer_ops._pooling import avg_pool1d as avg_pool1d
from oarlock._layer_ops._pooling import avg_pool2d as avg_pool2d
from oarlock._layer_ops._pooling import max_pool1d as max_pool1d
from oarlock._layer_ops._pooling import max_pool2d as max_pool2d
