from fumehood.model.base import slim
from fumehood.model.sensed import FileChange


def test_a_copy_of_a_slimmed_value_leaves_the_others_alone():
    one, other = FileChange(path="/a", change="created"), FileChange(path="/b", change="created")
    slim(one)
    slim(other)

    changed = one.model_copy(update={"cut": True})

    assert one.model_fields_set is other.model_fields_set
    assert (changed.cut, other.model_fields_set) == (True, {"path", "change"})
    assert one == FileChange.model_validate_json(one.model_dump_json())
