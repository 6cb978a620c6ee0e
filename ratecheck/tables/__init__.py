"""Users' files of results and data, as they really save them."""
