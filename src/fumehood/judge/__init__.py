"""Pure rules over recorded evidence."""
