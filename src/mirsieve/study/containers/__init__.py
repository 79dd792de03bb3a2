"""What tables are stored in: folders, archives, text, workbooks and the files of R."""
