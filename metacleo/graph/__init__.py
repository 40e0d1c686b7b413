"""A fitted step is arrays and one `forward(xp, x)`.

With `NUMPY` for `xp` it computes, and with a `Tracer` it writes itself into an ONNX graph.
"""
