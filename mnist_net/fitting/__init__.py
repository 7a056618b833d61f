"""From data to a trained model: plan the run, set it up, and measure it after each epoch."""
