"""`relgrid.attach`: links inside a Hugging Face model."""
