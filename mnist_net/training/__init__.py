"""What the loop in trainer.py stands on: its settings, its batches and its optimiser."""
