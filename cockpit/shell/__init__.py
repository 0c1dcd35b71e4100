"""What a shell line does, and how it went."""
