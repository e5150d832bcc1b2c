"""The pytest suite that an adapter's author subclasses."""

from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from ..adapters._support import FEATURES
from ..kit import needs_extra
from ._driver import Driver
from ._faults import faults, faults_under_limits
from ._play import play
from ._scenario import load_replicas_scenario, load_scenarios

with needs_extra("conformance"):
    import pytest

Record = Callable[[str, object], None]


class AdapterSuite:
    """Subclass it under a name that starts with Test, and set `driver`."""

    driver: ClassVar[type[Driver]]

    def __init_subclass__(cls) -> None:
        if replaced := [name for name in vars(cls) if name.startswith("test_") and hasattr(AdapterSuite, name)]:
            raise TypeError(f"{', '.join(replaced)} cannot be overridden; declare a limit with its reason instead")

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if metafunc.function is AdapterSuite.test_scenario:
            metafunc.parametrize("scenario", load_scenarios())
            metafunc.parametrize("mode", self.driver.modes)

    def test_scenario(self, scenario: str, mode: str, tmp_path: Path, record_property: Record) -> None:
        self._hold_to(scenario, mode, tmp_path, record_property)

    def test_a_pause_resumes_in_a_new_process(self, tmp_path: Path, record_property: Record) -> None:
        self._hold_to("pause_beside_a_parallel_call", self.driver.modes[0], tmp_path, record_property, apart=True)

    def test_a_conversation_moves_between_replicas(self, tmp_path: Path) -> None:
        if self.driver.found_by is None:
            pytest.skip("its driver does not say how another replica would find the run")
        scenario = load_replicas_scenario()
        played = play(scenario, self.driver, self.driver.modes[0], tmp_path, moving=True)
        if found := faults(played, self.driver.limits()):
            raise AssertionError("\n- ".join([scenario.about, *found])) from played.error

    def test_each_limit_names_a_feature_or_scenario_and_gives_a_reason(self) -> None:
        for name, reason in self.driver.limits().items():
            assert name in FEATURES or name in load_scenarios(), f"{name} is neither a feature nor a scenario"
            assert len(reason.split()) >= 3, f"the limit {name} needs a reason"

    def _hold_to(self, name: str, mode: str, folder: Path, record: Record, *, apart: bool = False) -> None:
        __tracebackhide__ = True
        scenario, limits = load_scenarios()[name], self.driver.limits()
        played = play(scenario, self.driver, mode, folder, apart=apart)
        met = sorted({name, *scenario.needs} & limits.keys())
        for limit in met:
            record("declared limit", f"{limit}: {limits[limit]}")
        if found := list(faults_under_limits(played, limits) if met else faults(played, limits)):
            raise AssertionError("\n- ".join([scenario.about, *found])) from played.error
