"""A separate program on the chamber's side of the byte stream. It imports only the model."""
