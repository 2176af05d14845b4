"""A chamber at Daytona, through its SDK."""
