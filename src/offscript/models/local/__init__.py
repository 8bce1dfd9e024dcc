"""Transformers models that run in this process, with our own batching and steering."""
