"""Long-running work: planning, resuming, and execution on local processes or a cluster."""
