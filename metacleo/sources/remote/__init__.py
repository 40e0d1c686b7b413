"""Tables in S3 and on OpenML."""
