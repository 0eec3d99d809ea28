"""What is believed about each memory: evidence for and against, conflicts and links."""
