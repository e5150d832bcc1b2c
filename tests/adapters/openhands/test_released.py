import pytest

from dot_reflex.conformance._drivers.openhands import OpenHandsDriver
from frozen_pauses import check_resumes, frozen


@pytest.mark.parametrize("approved", [True, False])
@pytest.mark.parametrize("path", frozen("openhands"), ids=lambda path: path.stem)
def test_a_pause_that_the_release_wrote_resumes(path, approved, tmp_path, state_home):
    check_resumes(OpenHandsDriver, path, approved, tmp_path, state_home, no_covers_the_response=True)
