"""What both halves need to know. Standard library only."""
