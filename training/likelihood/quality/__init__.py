"""Sample quality of image generators, measured by a classifier that is trained apart from them."""
