"""What ingestion keeps of model-labelled conversations, and how much junk it stores."""
