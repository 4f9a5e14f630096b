"""Teachers: depth, joints and masks, cached as submissions."""
