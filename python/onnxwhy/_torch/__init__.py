"""Observes PyTorch models. Nothing outside this package imports torch."""
