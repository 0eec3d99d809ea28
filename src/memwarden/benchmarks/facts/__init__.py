"""The fact gate, measured on labelled sentences about real repositories."""
