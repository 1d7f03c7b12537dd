"""The train module: `python -m qa_models.train`. Inference never imports it."""
