"""Turns a target into an Artifact. It reads, and never runs. Start with `take_in.py`.

Each folder answers one question. `sources`: where does it come from? `parts`: what is in it? `code`: what does its
source say? `ecosystems`: what does it need? `secrets`: what must not go in?
"""
