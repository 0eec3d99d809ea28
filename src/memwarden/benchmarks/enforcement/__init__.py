"""Scripted agents against the gate, judged by an oracle that shares no code with it."""
