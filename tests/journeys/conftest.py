import pytest

from tests.user import User


@pytest.fixture
def user(window):
    return User(window)
