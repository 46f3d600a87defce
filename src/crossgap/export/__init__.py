"""Turning a run into one ONNX file."""
