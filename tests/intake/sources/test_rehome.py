from fumehood.intake.sources.local.rehome import hook_scripts


def test_a_hooks_script_is_found_behind_wrappers():
    line = "if timeout -s KILL 5 ./a.sh; then source ./b.sh; fi; which ./c.sh"
    assert list(hook_scripts(line)) == ["./a.sh", "./b.sh"]
