"""Writes equations as linear text: (a+b)/2, x², √(n−1)."""
