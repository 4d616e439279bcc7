"""Reading and encoding images, text files, tables and arrays."""
