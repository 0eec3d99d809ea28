"""The signed chain of entries, and the rows that it seals."""
