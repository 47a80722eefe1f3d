"""The recipe of the double-click app, and what goes into it besides the product."""
