"""Find the memories that answer a question: BM25 and local embeddings, fused."""
