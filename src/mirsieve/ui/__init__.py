"""The commands, and the command line and the app over them."""
