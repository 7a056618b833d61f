"""What is written from a trained model: its file, answers, exports and report."""
