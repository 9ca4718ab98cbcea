"""Paddle's names that scripts reach for and oarlock lacks, with what to use in their place."""

# Each row is names under `oarlock`, and the advice for them.
_ADVICE = {
    "Model callbacks hapi": "Write the loop: call the layer, loss.backward() and optimizer.step()",
    "enable_static static.Executor static.Program static.data static.default_main_program "
    "static.default_startup_program static.nn static.program_guard base.Executor base.Program "
    "base.layers fluid": "There are no static graphs. Convert eager code with jit.to_static",
    "inference static.load_inference_model static.save_inference_model onnx": (
        "Deploy with jit.save, and jit.load or oarlock-run"
    ),
    "CUDAPinnedPlace CUDAPlace XPUPlace cuda device.cuda device.xpu base.CUDAPlace "
    "get_cuda_rng_state set_cuda_rng_state": 'The devices are "cpu" and "npu". Use set_device',
    "CustomPlace": 'Use Place("npu:0")',
    "angle as_complex as_real complex complex64 complex128 conj fft imag polar real signal": (
        "There are no complex dtypes. Keep the parts in two tensors, or use NumPy"
    ),
    "audio dataset text vision": (
        "Read the data in an io.Dataset of your own, and build the model from nn's layers"
    ),
    "amp autocast": 'Train in float32. To save memory, layer.to(dtype="bfloat16") converts weights',
    "profiler": "Use Python's cProfile",
    "DataParallel distributed nn.SyncBatchNorm": "Train in one process, on one device",
    "get_default_dtype set_default_dtype": "The default is float32. Pass dtype= for another",
    "flatten_ reshape_ squeeze_ t_ transpose_ unsqueeze_ cast_": (
        "Use the function without the underscore, and keep its result"
    ),
    "is_floating_point tolist": "Use the tensor's method of that name",
    "as_tensor asarray from_numpy BoolTensor DoubleTensor FloatTensor IntTensor LongTensor": (
        "Use to_tensor"
    ),
    "batch": "Use io.DataLoader",
    "manual_seed": "Use seed",
    "newaxis": "Use None",
    "range": "Use arange",
    "swapdims": "Use swapaxes",
    "nn.functional.softmax_with_cross_entropy": 'Use cross_entropy with reduction="none"',
}
ADVICE = {f"oarlock.{name}": advice for names, advice in _ADVICE.items() for name in names.split()}


def explanation(path: str) -> str | None:
    return f"{path} is not supported. {ADVICE[path]}" if path in ADVICE else None
