"""Whether evidence that holds bears on the claim. Pure rules, and no model."""
