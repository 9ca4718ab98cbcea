"""Paddle's names that oarlock lacks, with what to use in their place.

tools/parity fails for a missing name that has no row here or, for Tensor, in `_tensor/left_out.py`.
"""

import contextlib
import importlib
import sys
from types import ModuleType

from oarlock._tensor.left_out import COMPLEX

# Each row is names under `oarlock`, and the advice for them.
_ADVICE = {
    "Model callbacks hapi": "Write the loop: call the layer, loss.backward() and optimizer.step()",
    "enable_static static.Executor static.Program static.data static.default_main_program "
    "static.default_startup_program static.nn static.program_guard base.Executor base.Program "
    "base.layers fluid": "There are no static graphs. Convert eager code with jit.to_static",
    "static.Variable base.framework.Variable": "Use Tensor",
    "base.framework.EagerParamBase": "Use nn.Parameter",
    "base.core.VarDesc": "Use the dtypes, such as oarlock.float32",
    "base.dygraph.guard": "Leave it out: code is eager unless it is converted",
    "base.dygraph.to_variable": "Use to_tensor",
    "jit.ignore_module": "Mark the functions with jit.not_to_static",
    "jit.set_code_level jit.set_verbosity": "Print a converted function's code, or its program",
    "device.Event device.Stream device.current_stream device.device_count device.empty_cache "
    "device.max_memory_allocated device.memory_allocated device.memory_reserved "
    "device.stream_guard": "Use the streams, memory and devices of oarlock.npu",
    "get_cudnn_version device.get_cudnn_version": "There is no cuDNN. Ask is_compiled_with_cuda",
    "inference static.load_inference_model static.save_inference_model": (
        "Deploy with jit.save, and jit.load or oarlock-run"
    ),
    "CUDAPinnedPlace CUDAPlace XPUPinnedPlace XPUPlace cuda device.cuda device.xpu base.CUDAPlace "
    "get_cuda_rng_state set_cuda_rng_state get_autocast_gpu_dtype amp.get_autocast_gpu_dtype": (
        'The devices are "cpu" and "npu". Use set_device'
    ),
    "nn.functional.flash_attention_v3_varlen nn.functional.flash_attn_qkvpacked "
    "nn.functional.flash_attn_varlen_qkvpacked nn.functional.flashmask_attention "
    "nn.functional.sparse_attention": "Use scaled_dot_product_attention, with a mask",
    "nn.functional.moe_permute nn.functional.moe_unpermute": "Use argsort, gather and index_add",
    "linalg.eig linalg.eigvals": (
        "There are no complex dtypes. Use eigh for a symmetric matrix, or else numpy.linalg"
    ),
    "linalg.fp8_fp8_half_gemm_fused": "There are no 8-bit floats. Use matmul in float16",
    "profiler.export_protobuf profiler.load_profiler_result": "Use export_chrome_tracing",
    "CustomPlace": 'Use Place("npu:0")',
    "angle as_complex as_real cdouble cfloat complex complex64 complex128 conj fft imag is_complex "
    "isreal polar real signal view_as_complex view_as_real": COMPLEX,
    "float8_e4m3fn float8_e5m2": "The narrowest floats are float16 and bfloat16",
    "uint16 uint32 uint64": "Use a signed dtype that is wide enough",
    "pstring raw": "A tensor holds numbers. Keep text and bytes in Python or NumPy",
    "MmapStorage": "Use from_dlpack on a numpy.memmap, or load",
    "check_shape": "Leave it out: each op checks its shapes",
    "compat disable_compat enable_compat": (
        "Import oarlock by its own name. Its functions take the PyTorch spellings that Paddle's do"
    ),
    "distribution": "Draw with normal, multinomial and their kin, and write densities with ops",
    "geometric": "Use index_select and scatter_reduce",
    "cost_model decomposition incubate pir": "Use the layers in nn, and jit.to_static",
    "hub": "Import the model's code, and load its weights",
    "reader": "Use io.DataLoader",
    "sysconfig utils": "Use Python's own tools. oarlock-gen build makes a library of operators",
    "version": "Use __version__",
    "audio dataset text vision": (
        "Read the data in an io.Dataset of your own, and build the model from nn's layers"
    ),
    "nn.functional.lp_pool1d nn.functional.lp_pool2d": "Use nn.LPPool1D or nn.LPPool2D",
    "nn.functional.fractional_max_pool2d nn.functional.fractional_max_pool3d": (
        "Use nn.FractionalMaxPool2D or nn.FractionalMaxPool3D"
    ),
    "nn.functional.adaptive_log_softmax_with_loss": "Use nn.AdaptiveLogSoftmaxWithLoss",
    "nn.functional.triplet_margin_with_distance_loss": "Use nn.TripletMarginWithDistanceLoss",
    "nn.functional.margin_cross_entropy": "Add the margin with acos and cos, and use cross_entropy",
}
ADVICE = {f"oarlock.{name}": advice for names, advice in _ADVICE.items() for name in names.split()}

# For any other name under these modules, of which we have only a small part.
_INTERNALS = "Paddle's internals are left out. Use the public names of oarlock and oarlock.nn"
GENERAL_ADVICE = {
    "amp": "Use auto_cast, decorate and GradScaler",
    "base": _INTERNALS,
    "device": 'The devices are "cpu" and "npu". Streams and memory are in oarlock.npu',
    "distributed": "Use DataParallel, all_reduce, broadcast, all_gather and reduce_scatter",
    "framework": _INTERNALS,
    "io": "Use DataLoader, with the data sets and samplers of oarlock.io",
    "jit": "Convert with to_static, and deploy with jit.save and jit.load",
    "profiler": "Use Profiler, its summary, RecordEvent and export_chrome_tracing",
    "quantization": "Use quantize_weights; activations are never quantized",
    "sparse": "Use sparse.add, matmul and relu, or compute on to_dense()",
    "static": "There are no static graphs. Convert eager code with jit.to_static",
}


def explanation(path: str) -> str | None:
    if path in ADVICE:
        return f"{path} is not supported. {ADVICE[path]}"
    module, _, name = path.rpartition(".")
    area = module.removeprefix("oarlock.").partition(".")[0]
    if area not in GENERAL_ADVICE or name.startswith("_"):
        return None
    return (
        f"module {module!r} has no attribute {name!r}. If Paddle has it, it is not supported. "
        f"{GENERAL_ADVICE[area]}"
    )


def explain_misses(module: str) -> None:
    """For a module that loads at first use, which `_lookup` cannot reach in time."""

    def missing(name: str) -> ModuleType:
        if name.isidentifier() and not name.startswith("_"):
            with contextlib.suppress(ModuleNotFoundError):
                return importlib.import_module(f"{module}.{name}")  # It may be a deep path.
        usual = f"module {module!r} has no attribute {name!r}"
        raise AttributeError(explanation(f"{module}.{name}") or usual)

    namespace = vars(sys.modules[module])
    namespace["__getattr__"] = missing
    namespace.setdefault("__path__", [])  # So that `from ... import` asks `_lookup`'s importer.
