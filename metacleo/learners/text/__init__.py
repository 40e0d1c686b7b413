"""What members learn from a text's terms and sentence vectors."""
