import pytest

from dot_reflex.stores import PostgresStore
from own_postgres import Postgres, execute


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def url(postgres):
    url = postgres.new_database()
    yield url
    PostgresStore(url).close()
    execute(postgres.url(), f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")
