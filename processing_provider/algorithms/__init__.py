"""One file for each tool, named after its id. The provider finds them here."""
