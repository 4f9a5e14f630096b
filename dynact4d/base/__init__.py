"""What every layer stands on: errors, limits, files, validation, assets and video."""
