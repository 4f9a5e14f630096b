"""The training objective: batched torch that never leaves the device."""
