"""Where a table's header, names and values lie among its cells."""
