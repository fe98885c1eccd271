"""Which of a bundle's pairs a run reads, and their batches."""
