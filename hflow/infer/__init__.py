"""Running a trained network on video of any length."""
