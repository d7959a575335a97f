"""What users ask for: data in, labelled data out, and no files."""
