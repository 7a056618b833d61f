"""The commands. Each imports NumPy only once it has work to do, so `--help` is instant."""
