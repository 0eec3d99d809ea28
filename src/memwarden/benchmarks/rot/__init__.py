"""Whether recall stays right as plain-text updates pile up."""
