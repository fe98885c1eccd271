"""What a masked language model knows of a graph: probes, prompts, and induced edges."""
