"""Motion: clip readers, built-in actions, and retargeting them to a body."""
