"""Carries out one Plan in a chamber and records what happens."""
