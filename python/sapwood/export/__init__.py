"""A fitted tree as text, rules, pictures, SQL and ONNX. Each exporter is a function of a `Tree`."""
