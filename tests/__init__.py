import gc
import os

import pytest

# Set before torch loads, and inherited by every process that a test starts. On inputs this small,
# a second thread mostly spins while it waits.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# torch, transformers and Gradio hold a million objects, which each full collection goes through.
gc.set_threshold(50_000)
pytest.register_assert_rewrite("tests.support", "tests.float64")
