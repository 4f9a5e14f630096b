"""The built-in places, and the props and plants that furnish them."""
