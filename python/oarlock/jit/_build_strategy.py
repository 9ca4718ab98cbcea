"""The options that Paddle scripts pass to `to_static`."""


class BuildStrategy:
    """Hints to Paddle's compiler. None changes a result, and oarlock's passes read none of them."""

    __module__ = "oarlock.static"

    build_cinn_pass: bool = False
    enable_addto: bool = False
    enable_auto_fusion: bool = False
    enable_inplace: bool = False
    fuse_bn_act_ops: bool = False
    fuse_bn_add_act_ops: bool = False
    fuse_elewise_add_act_ops: bool = False
    fuse_gemm_epilogue: bool = False
    memory_optimize: bool = False

    def __setattr__(self, name: str, value: bool) -> None:
        if name not in BuildStrategy.__annotations__:
            raise AttributeError(f"BuildStrategy.{name} is not supported")
        super().__setattr__(name, value)
