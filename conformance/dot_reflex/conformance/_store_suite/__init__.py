"""The pytest suite that a store's author subclasses."""

from collections.abc import Callable

from ...kit import needs_extra
from ...stores import Store

with needs_extra("conformance"):
    import pytest

pytest.register_assert_rewrite(f"{__name__}._keeping", f"{__name__}._sharing")  # so that a failure shows its values

from ._keeping import Keeping  # noqa: E402
from ._sharing import Sharing  # noqa: E402


class StoreSuite(Keeping, Sharing):
    """Subclass it under a name that starts with Test, and give it a fixture `connect`.

    That fixture gives a function, and each call of the function gives a `Store` over the same data, which is empty
    when a test starts. Each stands for one replica.
    """

    def __init_subclass__(cls) -> None:
        if replaced := [name for name in vars(cls) if name.startswith("test_") and hasattr(StoreSuite, name)]:
            raise TypeError(f"{', '.join(replaced)} cannot be overridden: every store must behave alike")

    @pytest.fixture
    def store(self, connect: Callable[[], Store]) -> Store:
        return connect()
