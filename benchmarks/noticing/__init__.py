"""How well repeated work is noticed, and what that costs."""
