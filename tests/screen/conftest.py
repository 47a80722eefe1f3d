from tests.cli.conftest import quadric, write_table  # noqa: F401
