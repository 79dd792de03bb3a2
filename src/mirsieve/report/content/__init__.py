"""What a report says and shows, as plain records with no HTML: pages only lay these out."""
