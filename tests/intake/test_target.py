import subprocess
import sys


def test_a_folder_is_parsed_without_the_ecosystems(folder):
    """They are slow to import, and that can wait until the chamber is booting."""
    code = (
        "import sys, fumehood.scan; from fumehood.intake.target import parse_target; parse_target(sys.argv[1]);"
        "sys.exit('fumehood.intake.ecosystems' in sys.modules)"
    )
    folder.mkdir(exist_ok=True)

    assert subprocess.run([sys.executable, "-c", code, folder], check=False).returncode == 0
