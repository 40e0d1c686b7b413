"""All that is known of older formats. It is imported only when one is met."""
