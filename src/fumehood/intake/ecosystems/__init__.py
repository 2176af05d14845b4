"""What an artifact needs, and how that is fetched and installed. Each ecosystem is a folder."""
