from tests.stores import empty_database, store  # noqa: F401
