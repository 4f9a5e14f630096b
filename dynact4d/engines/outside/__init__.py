"""The one path for engines in another process: launch a job, take in its images, and gate them on depth."""
