"""Paddle's names that oarlock lacks, with what to use in their place.

tools/parity fails for a missing name that has no row here or, for Tensor, in `_tensor/left_out.py`.
"""

from oarlock._tensor.left_out import COMPLEX

# Each row is names under `oarlock`, and the advice for them.
_ADVICE = {
    "Model callbacks hapi": "Write the loop: call the layer, loss.backward() and optimizer.step()",
    "enable_static static.Executor static.Program static.data static.default_main_program "
    "static.default_startup_program static.nn static.program_guard base.Executor base.Program "
    "base.layers fluid": "There are no static graphs. Convert eager code with jit.to_static",
    "inference static.load_inference_model static.save_inference_model onnx": (
        "Deploy with jit.save, and jit.load or oarlock-run"
    ),
    "CUDAPinnedPlace CUDAPlace XPUPinnedPlace XPUPlace cuda device.cuda device.xpu base.CUDAPlace "
    "get_cuda_rng_state set_cuda_rng_state": 'The devices are "cpu" and "npu". Use set_device',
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
    "cost_model decomposition incubate pir quantization": "Use the layers in nn, and jit.to_static",
    "hub": "Import the model's code, and load its weights",
    "reader": "Use io.DataLoader",
    "sysconfig utils": "Use Python's own tools. oarlock-gen build makes a library of operators",
    "version": "Use __version__",
    "audio dataset text vision": (
        "Read the data in an io.Dataset of your own, and build the model from nn's layers"
    ),
    "DataParallel distributed nn.SyncBatchNorm": "Train in one process, on one device",
    "nn.functional.softmax_with_cross_entropy": 'Use cross_entropy with reduction="none"',
    "nn.functional.lp_pool1d nn.functional.lp_pool2d": "Use nn.LPPool1D or nn.LPPool2D",
    "nn.functional.fractional_max_pool2d nn.functional.fractional_max_pool3d": (
        "Use nn.FractionalMaxPool2D or nn.FractionalMaxPool3D"
    ),
    "nn.functional.adaptive_log_softmax_with_loss": "Use nn.AdaptiveLogSoftmaxWithLoss",
    "nn.functional.triplet_margin_with_distance_loss": "Use nn.TripletMarginWithDistanceLoss",
    "nn.functional.margin_cross_entropy": "Add the margin with acos and cos, and use cross_entropy",
}
ADVICE = {f"oarlock.{name}": advice for names, advice in _ADVICE.items() for name in names.split()}


def explanation(path: str) -> str | None:
    return f"{path} is not supported. {ADVICE[path]}" if path in ADVICE else None
