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
    "avx512": ["-mavx512f", "-mfma", "-DOARLOCK_COMPILING_AVX512"],
    "baseline": [],
}

def _on_x86(srcs):
    return select({Label("@platforms//cpu:x86_64"): srcs, "//conditions:default": []})

def simd_variants(name, srcs, deps, avx512_srcs = [], **kwargs):
    """Defines NAME_baseline, NAME_avx2 and, of any `avx512_srcs`, NAME_avx512.

    On aarch64 all but the first are empty.
    """
    sources = {"avx2": _on_x86(srcs), "baseline": srcs}
    if avx512_srcs:
        sources["avx512"] = _on_x86(avx512_srcs)
    for isa, isa_srcs in sources.items():
        native.cc_library(
            name = name + "_" + isa,
            srcs = isa_srcs,
            copts = _FLAGS + _INSTRUCTION_SETS[isa],
            linkstatic = True,
            deps = deps + [Label("//cc/kernels/cpu/simd:vector")],
            **kwargs
        )
