"""Speed and scale (`python -m benchmarks`), and the models' scores (`benchmarks.scores`)."""
