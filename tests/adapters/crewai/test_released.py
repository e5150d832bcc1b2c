import pytest

from dot_reflex.conformance._drivers.crewai import CrewAIDriver
from frozen_pauses import check_resumes, frozen


@pytest.mark.parametrize("approved", [True, False])
@pytest.mark.parametrize("path", frozen("crewai"), ids=lambda path: path.stem)
def test_a_pause_that_the_release_wrote_resumes(path, approved, tmp_path, state_home):
    check_resumes(CrewAIDriver, path, approved, tmp_path, state_home)
