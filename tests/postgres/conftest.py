import pytest

from dot_reflex.stores import PostgresStore
from own_postgres import Postgres


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def url(postgres):
    url = postgres.new_database()
    yield url
    PostgresStore(url).close()
