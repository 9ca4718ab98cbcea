"""Tensors, autograd and graph compilation, with PaddlePaddle's names."""

# A generated module holds the ops whose YAML exports them here; the others each have `__all__`.
# ruff: noqa: F403

import typing as _typing

from oarlock import _lookup, _moved, _tensor_methods
from oarlock import autograd as autograd
from oarlock import device as device
from oarlock import jit as jit
from oarlock import nn as nn
from oarlock import npu as npu
from oarlock import optimizer as optimizer
from oarlock import regularizer as regularizer
from oarlock import sparse as sparse
from oarlock import static as static
from oarlock._device import CPUPlace as CPUPlace
from oarlock._device import Place as Place
from oarlock._device import device_guard as device_guard
from oarlock._device import get_device as get_device
from oarlock._device import set_device as set_device
from oarlock._dtype import DType as DType
from oarlock._functions.auto_cast import *
from oarlock._functions.axes import *
from oarlock._functions.casts import *
from oarlock._functions.constructors import *
from oarlock._functions.default_dtype import *
from oarlock._functions.distributions import *
from oarlock._functions.flags import *
from oarlock._functions.histograms import *
from oarlock._functions.installation import get_include as get_include
from oarlock._functions.limits import *
from oarlock._functions.manipulation import *
from oarlock._functions.math import *
from oarlock._functions.modes import *
from oarlock._functions.norms import *
from oarlock._functions.random import *
from oarlock._functions.readers import *
from oarlock._functions.saving import load as load
from oarlock._functions.saving import save as save
from oarlock._functions.shapes import *
from oarlock._functions.slices import *
from oarlock._functions.statistics import *
from oarlock._functions.threads import get_num_threads as get_num_threads
from oarlock._functions.threads import set_num_threads as set_num_threads
from oarlock._generated.top import *
from oarlock._tensor import Tensor as Tensor
from oarlock._tensor.from_data import *
from oarlock._tensor.printing import set_printoptions as set_printoptions
from oarlock.autograd import enable_grad as enable_grad
from oarlock.autograd import grad as grad
from oarlock.autograd import is_grad_enabled as is_grad_enabled
from oarlock.autograd import no_grad as no_grad
from oarlock.autograd import set_grad_enabled as set_grad_enabled
from oarlock.device import is_compiled_with_cinn as is_compiled_with_cinn
from oarlock.device import is_compiled_with_cuda as is_compiled_with_cuda
from oarlock.device import is_compiled_with_custom_device as is_compiled_with_custom_device
from oarlock.device import is_compiled_with_distribute as is_compiled_with_distribute
from oarlock.device import is_compiled_with_ipu as is_compiled_with_ipu
from oarlock.device import is_compiled_with_rocm as is_compiled_with_rocm
from oarlock.device import is_compiled_with_xpu as is_compiled_with_xpu
from oarlock.nn import ParamAttr as ParamAttr
from oarlock.nn import create_parameter as create_parameter
from oarlock.nn._flops import flops as flops
from oarlock.nn._lazy import LazyGuard as LazyGuard
from oarlock.nn._summary import summary as summary
from oarlock.nn.functional import adaptive_avg_pool1d as adaptive_avg_pool1d
from oarlock.nn.functional import conv1d as conv1d
from oarlock.nn.functional import conv2d as conv2d
from oarlock.nn.functional import conv3d as conv3d

__version__ = "0.2.2"

dtype = DType
bool = DType.bool
uint8 = DType.uint8
int8 = DType.int8
int16 = DType.int16
int32 = DType.int32
int64 = DType.int64
float16 = DType.float16
bfloat16 = DType.bfloat16
float32 = DType.float32
float64 = DType.float64
half = DType.float16
float = DType.float32
double = DType.float64

newaxis = None

if _typing.TYPE_CHECKING:  # These load at first use.
    from oarlock import amp as amp
    from oarlock import distributed as distributed
    from oarlock import io as io
    from oarlock import linalg as linalg
    from oarlock import metric as metric
    from oarlock import onnx as onnx
    from oarlock import profiler as profiler
    from oarlock import quantization as quantization
    from oarlock import testing as testing
    from oarlock.distributed import DataParallel as DataParallel

_tensor_methods.attach()
_moved.install()
_lookup.install()
