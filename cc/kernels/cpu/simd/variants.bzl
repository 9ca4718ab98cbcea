"""Compiles C++ sources once for each instruction set."""

_FLAGS = [
    # Inlining keeps the variants apart (see vector.h), so even debug builds need it.
    "-O2",
    # Only an explicit fma is fused, so a formula rounds the same wherever it is inlined.
    "-ffp-contract=off",
    "-fno-math-errno",
    # Integer tensors wrap around.
    "-fwrapv",
]

_INSTRUCTION_SETS = {
    "avx2": ["-mavx2", "-mfma", "-DOARLOCK_COMPILING_AVX2"],
    "baseline": [],
}

def _on_x86(srcs):
    return select({Label("@platforms//cpu:x86_64"): srcs, "//conditions:default": []})

def simd_variants(name, srcs, deps, **kwargs):
    """Defines the libraries NAME_avx2 and NAME_baseline. On aarch64 the first is empty."""
    for isa, flags in _INSTRUCTION_SETS.items():
        native.cc_library(
            name = name + "_" + isa,
            srcs = _on_x86(srcs) if isa == "avx2" else srcs,
            copts = _FLAGS + flags,
            linkstatic = True,
            deps = deps + [Label("//cc/kernels/cpu/simd:vector")],
            **kwargs
        )
