"""The parts of the benchmarks in the folder above."""
