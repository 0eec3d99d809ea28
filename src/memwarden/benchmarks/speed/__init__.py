"""Latency, memory and start-up, as ratios to a peer and to the bare SDK in the same run."""
