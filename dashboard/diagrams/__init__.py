"""Pure functions from a model's intermediate values to the scenes that `diagram.js` draws."""
