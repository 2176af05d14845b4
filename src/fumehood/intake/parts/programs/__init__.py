"""What skills and hooks share: the programs that come with them, how those are called and what they need."""
