"""Every option, declared once for Python, the command line and the app.

Nothing here imports a numeric library, so that help starts at once.
"""
