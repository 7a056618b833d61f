"""The sections of scripts/benchmark.py. Each runs in an empty folder and prints a table."""
