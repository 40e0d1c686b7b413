"""Reaching a store: its address, the first contact, and what SQLite and Databricks need."""
