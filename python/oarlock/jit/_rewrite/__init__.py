"""Rewrites a function's source so that a tracer decides what its constructs do.

This package knows Python and no tensors. The rewritten code calls `jit__`, which is the module
`_tracing.language.operators`.
"""
