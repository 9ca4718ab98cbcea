"""Runs rewritten code once on symbolic values, recording a program and what it assumed.

Start at `capture`, which drives a trace. `hooks` is what the extension calls meanwhile, and
`traced_call` is what a trace leaves for later calls. Each folder builds on those above it:

    values/    what traced code holds: stand-ins for run-time values, and Python objects
    outside/   state that is older than the trace: what was read of it, and what was changed
    program/   the ops recorded so far, and the recipes that make Python objects of their results
    native/    code that runs as it is: whether it may, and what it might read
    paths/     both sides of a condition on a tensor, and the join of their states
    language/  what each construct of Python does; `operators` is what rewritten code calls

No import goes the other way. A stand-in and a rewritten function reach `operators` through the
tracer, which `capture` gives it to.
"""
