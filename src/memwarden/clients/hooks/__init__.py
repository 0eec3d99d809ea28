"""`memwarden hook`: each client's hook format, turned into calls of the hook tools and back."""
