"""Put the same cases to memwarden and its peers."""
