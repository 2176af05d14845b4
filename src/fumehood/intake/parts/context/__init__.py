"""The text that a client puts before its agent unasked, because a setting or a manifest says so."""
