"""Where tables come from and go to: files, frames, S3 and OpenML."""
