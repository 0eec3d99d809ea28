"""How much of the labelled evidence a query brings back, and at what cost in tokens."""
