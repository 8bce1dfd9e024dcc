"""Running local models and judges on a Ray cluster."""
