"""Reads an ONNX model into a program. `graph.py` walks it, and `operators/` has the mapping."""
