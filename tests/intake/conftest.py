import pytest

from fumehood.host.cache import Cache
from fumehood.host.programs import Host
from fumehood.intake.supply import Supply
from fumehood.intake.take_in import take_in
from fumehood.intake.target import parse_target
from fumehood.model.options import IntendedUse
from tests.support.scans import write_files


@pytest.fixture
def take(folder, tmp_path_factory):
    """Write files into the folder, and take in that folder or another target."""
    with Cache(tmp_path_factory.mktemp("scratch")) as cache:

        def run(files=(), target=folder, **options):
            write_files(folder, dict(files))
            supply = Supply(Host(), None, cache, lambda: None)
            return take_in(parse_target(str(target)).place, IntendedUse(**options), (), supply)

        run.cache = cache
        yield run
