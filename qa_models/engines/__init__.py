"""What runs behind a `Reader`: one of our networks, or a Hugging Face transformer."""
