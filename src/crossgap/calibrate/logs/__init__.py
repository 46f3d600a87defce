"""Reading logs and cutting them into windows."""
