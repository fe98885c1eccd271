"""Additions from papers, which the pipeline does not depend on."""
