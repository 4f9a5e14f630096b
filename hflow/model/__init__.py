"""The network. It imports nothing from `dynact4d`."""
