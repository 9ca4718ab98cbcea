"""Runs rewritten code once on symbolic values, recording a program and what it assumed.

`capture` drives a trace. `operators` is what rewritten code calls, and `hooks` is what the
extension calls. Three records make a trace sound: `tracer` holds the ops, `reads` holds every piece
of outside state that was read, and `heap` finds every Python object that was changed.
"""
