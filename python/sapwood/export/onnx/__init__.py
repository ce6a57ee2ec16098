"""A tree as an ONNX model."""

from sapwood.extras import needs_extra

with needs_extra("onnx", "to_onnx()"):
    from sapwood.export.onnx.model import to_onnx

__all__ = ["to_onnx"]
