"""Text columns as terms and topics."""
