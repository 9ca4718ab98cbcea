"""Compiles C++ sources once for each instruction set."""

load("//tools/precompiled:precompiled.bzl", "SIMD_FLAGS", "oarlock_library")

def _on_x86(srcs):
    return select({Label("@platforms//cpu:x86_64"): srcs, "//conditions:default": []})

def simd_variants(name, srcs, deps, avx512_srcs = [], **kwargs):
    """Defines NAME_baseline, NAME_avx2 and, of any `avx512_srcs`, NAME_avx512.

    On aarch64 all but the first are empty.
    """
    kwargs.update(linkstatic = True, deps = deps + [Label("//cc/kernels/cpu/simd:vector")])
    oarlock_library(name = name + "_baseline", srcs = srcs, flags = "baseline", **kwargs)
    oarlock_library(name = name + "_avx2", srcs = _on_x86(srcs), flags = "avx2", **kwargs)
    if avx512_srcs:
        # A precompiled header would lose the pragmas around immintrin.h in vector.h.
        native.cc_library(
            name = name + "_avx512",
            srcs = _on_x86(avx512_srcs),
            copts = SIMD_FLAGS + ["-mavx512f", "-mfma", "-DOARLOCK_COMPILING_AVX512"],
            **kwargs
        )
